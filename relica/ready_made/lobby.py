"""A room that keeps its clients' list of other rooms up to date."""

from typing import Any

import msgspec

from relica.matchmaking.definition import Definition
from relica.matchmaking.directory import Directory
from relica.matchmaking.kind import RoomKind
from relica.matchmaking.listings import Listing, public_listing
from relica.protocol.codes import CloseCode
from relica.protocol.frames import data_frame
from relica.protocol.payload import encode_payload
from relica.rooms.client import Client
from relica.rooms.messages import message, read_options
from relica.rooms.room import Room


class LobbyFilter(msgspec.Struct, frozen=True):
    """The rooms that one client wants to hear of."""

    name: str | None = None
    metadata: dict[str, Any] | None = None

    def accepts(self, listing: Listing | None) -> bool:
        if listing is None or self.name not in (None, listing["name"]):
            return False
        metadata = listing.get("metadata")
        return not self.metadata or (
            isinstance(metadata, dict)
            and all(metadata.get(key) == value for key, value in self.metadata.items())
        )


class LobbyRoom(Room):
    """Lists every room that is neither `private` nor `unlisted`, as `find_rooms` describes it.

    A client gets `rooms` on joining, then `+` with `[roomId, listing]` when one opens or changes,
    and `-` with a `roomId` when one goes. The join option or message `filter`, with
    `{name?, metadata?}`, narrows the list. It is sent whole, so keep it short.
    """

    unlisted = True

    @property
    def _directory(self) -> Directory:
        directory: Directory = self._live_room.equipment
        return directory

    def on_create(self, options: Any) -> Any:
        self._filters: dict[Client, LobbyFilter] = {}
        self._rooms: dict[str, Listing] = {}
        self._directory.listings.listeners[self._live_room] = self._update
        for room_id, room in self._directory.everywhere().items():
            self._live_room.core.hooks.fire("listing", self._update, room_id, public_listing(room))

    def on_join(self, client: Client, options: Any) -> Any:
        self._set_filter(client, read_options(options.get("filter") or {}, LobbyFilter))

    def on_reconnect(self, client: Client) -> Any:
        self._set_filter(client, self._filters[client])

    def on_leave(self, client: Client, code: int) -> Any:
        self._filters.pop(client, None)

    def on_drain(self) -> Any:
        self.disconnect(CloseCode.SERVER_SHUTDOWN)  # It has nothing to finish.

    def on_dispose(self) -> Any:
        self._directory.listings.listeners.pop(self._live_room, None)

    @message("filter")
    def _set_filter(self, client: Client, wanted: LobbyFilter | None) -> None:
        wanted = self._filters[client] = wanted or LobbyFilter()
        client.send("rooms", list(filter(wanted.accepts, self._rooms.values())))

    def _update(self, room_id: str, listing: Listing | None) -> None:
        before = self._rooms.get(room_id)
        if listing is None:
            self._rooms.pop(room_id, None)
        else:
            encode_payload(listing)  # Metadata that cannot be sent must not spoil the whole list.
            self._rooms[room_id] = listing
        shown, hidden = [], []
        for client, wanted in self._filters.items():
            if wanted.accepts(listing):
                shown.append(client)
            elif wanted.accepts(before):
                hidden.append(client)
        if shown:
            self._live_room.core.send(data_frame("+", [room_id, listing]), shown, False)
        if hidden:
            self._live_room.core.send(data_frame("-", room_id), hidden, False)


class LobbyKind(RoomKind):
    """Gives lobbies the directory whose rooms they list."""

    base_class = LobbyRoom

    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def equipment(self, definition: Definition) -> Directory:
        return self._directory
