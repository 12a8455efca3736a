"""What the longer commands do. Their options are in `cli/commands/`."""
