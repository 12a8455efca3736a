"""Finds or makes a room for each join, among the rooms of one process."""
