"""The hunt on its pure-Python engine, to show what a game costs with nothing compiled."""

from typing import cast

from relica import DurableRoom, Server
from relica.games.hunt import hunt_engine
from relica.games.hunt.server import add_hunt

server = Server()
add_hunt(server)
cast(type[DurableRoom], server.definitions["hunt"].room_class).simulation = hunt_engine("reference")
