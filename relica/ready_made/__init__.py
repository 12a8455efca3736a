"""Plain rooms that Colyseus also ships: a lobby, a ranked queue and a relay."""
