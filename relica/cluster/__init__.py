"""Lets any process answer any request. PostgreSQL says who is alive and who owns what."""
