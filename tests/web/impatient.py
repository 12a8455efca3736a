"""The bundled games with a short wait for a missing player. tests/hosted holds the real one."""

from relica.games.bundled import bundled_server
from relica.hosted import room

room.TAKEOVER_SECONDS = 1
server = bundled_server()
