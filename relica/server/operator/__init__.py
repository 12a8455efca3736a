"""The operator's page and the JSON that it reads. Without a password, neither exists."""
