"""Compiled hot paths. Each has a pure-Python reference that must give identical results."""
