"""Colyseus state sync."""
