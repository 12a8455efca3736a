"""What `relica serve` hosts when it is given no module."""

from pathlib import Path

from relica import Server
from relica.games.hunt.server import add_hunt
from relica.games.lanes.room import add_lanes
from relica.games.naval.room import add_naval
from relica.games.pages import add_pages


def bundled_server(content: Path | None = None) -> Server:
    server = Server()
    add_hunt(server, content)
    add_naval(server)
    add_lanes(server)
    add_pages(server, content)
    return server
