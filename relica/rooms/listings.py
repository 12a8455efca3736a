"""Tells lobbies which rooms changed. With no lobby open, it costs nothing."""

import asyncio
from collections.abc import Callable
from copy import copy
from typing import Any

from relica.rooms.host import Host, Stage

Listing = dict[str, Any]
Listener = Callable[[str, Listing | None], object]


def public_listing(host: Host) -> Listing | None:
    """What a lobby shows of a room, if anything."""
    room = host.room
    if host.stage is not Stage.OPEN or room.private or room.unlisted:
        return None
    # A copy, so that a lobby can tell what changed even if the room edits its dict and assigns it.
    return host.listing() | ({} if room.metadata is None else {"metadata": copy(room.metadata)})


class Listings:
    def __init__(self) -> None:
        self.listeners: dict[Host, Listener] = {}
        self._changed: dict[Host, None] = {}

    def changed(self, host: Host) -> None:
        if self.listeners:
            if not self._changed:
                asyncio.get_running_loop().call_soon(self._publish)
            self._changed[host] = None

    def _publish(self) -> None:
        changed, self._changed = self._changed, {}
        for host in changed:
            listing = public_listing(host)
            for lobby, listener in tuple(self.listeners.items()):
                lobby.hooks.fire("listing", listener, host.room_id, listing)
