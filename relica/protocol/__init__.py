"""Colyseus bytes in and out, for client generations 0.16 to 0.18. Nothing here does I/O."""
