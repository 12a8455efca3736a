"""What the operator's console shows and does, on every process and in the database."""
