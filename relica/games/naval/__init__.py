"""A battle under sail. Importing it loads only the simulation, so that a browser can too."""

from relica.games.naval.battle import Battle

__all__ = ["Battle"]
