"""The `Matchmaker` that a game's own code is given."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, cast

from relica.matchmaking.definition import Definition
from relica.matchmaking.directory import Directory
from relica.matchmaking.filters import matches
from relica.matchmaking.kind import RoomKind
from relica.matchmaking.listings import Listing, RemoteRoom, full_listing
from relica.matchmaking.room_type import RoomType
from relica.rooms.live import LiveRoom, Stage
from relica.rooms.reservation import Reservation, Ticket
from relica.rooms.room import Matchmaker, Room, live_room_of
from relica.rooms.services import new_id
from relica.rooms.transport import Context

Matchmake = Callable[[str, str, Any, Context], Awaitable[dict[str, Any]]]
"""Given a method, a target, options and who asks, it answers from whichever process should."""

CallRoom = Callable[[str, str, Sequence[Any]], Awaitable[Any]]
"""Given a room's id, a method's name and its arguments, likewise."""

_LISTED = {
    **{key: key for key in ("roomId", "processId", "createdAt", "locked", "private", "unlisted")},
    "room_id": "roomId",
    "process_id": "processId",
    "created_at": "createdAt",
}


class ProcessMatchmaker(Matchmaker):
    """Answers from this process's directory. Relica's own code never goes through it."""

    def __init__(
        self,
        directory: Directory,
        kinds: Sequence[RoomKind],
        matchmake: Matchmake,
        call_room: CallRoom,
    ) -> None:
        self._directory = directory
        self._kinds = {kind.base_class: kind for kind in (RoomKind(), *kinds)}
        self._matchmake = matchmake
        self._call_room = call_room

    def add_type(self, definition: Definition) -> None:
        ancestors = definition.room_class.__mro__
        kind = next(self._kinds[base] for base in ancestors if base in self._kinds)
        self._directory.types[definition.name] = RoomType(definition, kind, self)

    async def reserve_seat(
        self,
        target: str,
        options: Mapping[str, Any] | None = None,
        *,
        method: str = "joinOrCreate",
        account: str | None = None,
    ) -> dict[str, Any]:
        return await self._matchmake(method, target, dict(options or {}), Context(account=account))

    async def find_rooms(self, name: str | None = None, /, **fields: Any) -> list[Listing]:
        rooms = self._directory.everywhere().values()
        return [full_listing(room) for room in rooms if _has(room, name, fields)]

    async def remote_room_call(self, room_id: str, method: str, args: Sequence[Any] = ()) -> Any:
        return await self._call_room(room_id, method, args)

    async def create_room(self, name: str, options: Mapping[str, Any] | None = None) -> Room:
        return _room_of(await self._directory.create(name, options or {}))

    def reserve_seat_for(
        self,
        room: Room,
        options: Mapping[str, Any] | None = None,
        auth: Any = None,
        *,
        context: Context | None = None,
        session_id: str | None = None,
    ) -> Reservation:
        ticket = Ticket(session_id or new_id(), dict(options or {}), auth)
        return live_room_of(room).reserve(ticket, context or Context())

    def get_room_by_id(self, room_id: str) -> Room | None:
        live = self._directory.find(room_id)
        return _room_of(live) if live else None

    def query(self, name: str | None = None, /, **fields: Any) -> list[Room]:
        return [
            _room_of(live)
            for live in self._directory.rooms.values()
            if live.stage is Stage.OPEN and _has(live, name, fields)
        ]


def _room_of(live: LiveRoom) -> Room:
    return cast(Room, live.core.room)


def _has(room: LiveRoom | RemoteRoom, name: str | None, fields: Mapping[str, Any]) -> bool:
    if name not in (None, room.name):
        return False
    for key, wanted in fields.items():
        # Once the type is given, `name` can only mean a key of the metadata.
        listed = "name" if key == "name" and name is None else _LISTED.get(key)
        if listed is None:
            value = room.field(key)
        else:
            value = (room.listing() if isinstance(room, LiveRoom) else room.listing)[listed]
        if not matches(value, wanted):
            return False
    return True
