"""What a server needs around a simulation, whatever kind of room it plays in."""
