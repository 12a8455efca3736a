"""A Colyseus-compatible game-room server whose rooms keep playing with the tab closed."""
