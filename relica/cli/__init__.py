"""The relica command."""
