"""Matches that every client simulates, from commands that the room has put in order."""
