"""What is known of the open rooms of every process. With no lobby open, it costs nothing."""

import asyncio
from collections.abc import Callable
from copy import copy
from typing import Any

from msgspec import Struct

from relica.rooms.live import LiveRoom, Stage, field_of

Listing = dict[str, Any]
Listener = Callable[[str, Listing | None], object]


class RemoteRoom(Struct, eq=False):
    """A room of another process, as that process last described it."""

    listing: Listing
    metadata: Any
    created_with: Any
    serial: int
    is_joinable: bool

    @property
    def name(self) -> str:
        name: str = self.listing["name"]
        return name

    def field(self, name: str) -> Any:
        clients, limit = self.listing["clients"], self.listing["maxClients"]
        limit = None if limit == float("inf") else limit
        return field_of(name, clients, limit, self.serial, self.metadata, self.created_with)


def full_listing(room: LiveRoom | RemoteRoom) -> Listing:
    if isinstance(room, LiveRoom):
        listing, metadata = room.listing(), room.metadata.value
    else:
        listing, metadata = room.listing, room.metadata
    # A copy, so that a lobby can tell what changed even if the room edits its dict and assigns it.
    return listing | ({} if metadata is None else {"metadata": copy(metadata)})


def public_listing(room: LiveRoom | RemoteRoom | None) -> Listing | None:
    """What a lobby shows of a room, if anything."""
    if room is None or (isinstance(room, LiveRoom) and room.stage is not Stage.OPEN):
        return None
    listing = full_listing(room)
    return None if listing["private"] or listing["unlisted"] else listing


class Listings:
    """Tells lobbies, and the cluster, of each change to a room's listing."""

    def __init__(self) -> None:
        self.listeners: dict[LiveRoom, Listener] = {}
        self.remote: dict[str, RemoteRoom] = {}
        self.on_change: Callable[[LiveRoom], None] | None = None
        self._changed: dict[str, LiveRoom | RemoteRoom | None] = {}

    def changed(self, live: LiveRoom) -> None:
        if self.on_change:
            self.on_change(live)
        self._note(live.id, live)

    def put_remote(self, room: RemoteRoom) -> None:
        self.remote[room.listing["roomId"]] = room
        self._note(room.listing["roomId"], room)

    def remove_remote(self, room: RemoteRoom) -> None:
        if self.remote.get(room_id := room.listing["roomId"]) is room:
            del self.remote[room_id]
            self._note(room_id, None)

    def _note(self, room_id: str, room: LiveRoom | RemoteRoom | None) -> None:
        if self.listeners:
            if not self._changed:
                asyncio.get_running_loop().call_soon(self._publish)
            self._changed[room_id] = room

    def _publish(self) -> None:
        changed, self._changed = self._changed, {}
        for room_id, room in changed.items():
            listing = public_listing(room)
            for lobby, listener in tuple(self.listeners.items()):
                lobby.core.hooks.fire("listing", listener, room_id, listing)
