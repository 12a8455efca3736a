"""Two castles and one lane. Importing it loads only the simulation, so that a browser can too."""

from relica.games.lanes.siege import Siege

__all__ = ["Siege"]
