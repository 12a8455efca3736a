"""What an operator does, from the console or with a command. Each is done once, and recorded."""
