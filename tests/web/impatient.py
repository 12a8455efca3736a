"""The bundled games with a short wait for a missing player. Room tests hold the real ones."""

from relica.games.bundled import bundled_server
from relica.games.lanes.room import LanesRoom
from relica.hosted import room

room.TAKEOVER_SECONDS = 1
LanesRoom.reconnection_seconds = 1
server = bundled_server()
