"""The hunt on a server. It uses only what any game can; docs/games/hunt-api.md gives its shapes."""

from pathlib import Path

from relica import Server
from relica.games.hunt import Catalog, read_content
from relica.games.hunt.server.accounts import add_account_hooks
from relica.games.hunt.server.room import ROOM_NAME, hunt_room
from relica.games.hunt.server.routes import HuntRoutes

__all__ = ["add_hunt"]


def add_hunt(server: Server, content: Path | None = None) -> None:
    """Add the `hunt` room and its routes, with the content in a folder or else the bundled set."""
    data = read_content() if content is None else read_content(content)
    catalog = Catalog(data)
    server.define(ROOM_NAME, hunt_room(data))
    HuntRoutes(server, catalog).add_to(server.routes)
    add_account_hooks(server)
