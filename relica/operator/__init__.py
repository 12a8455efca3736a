"""What the operator's page shows, read from every process and from the database."""
