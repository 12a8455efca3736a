"""Writes a server's room types as source code for its clients, one file for each."""
