"""Colyseus bytes in and out, with no I/O."""
