"""Rooms, clients, seats and matchmaking."""
