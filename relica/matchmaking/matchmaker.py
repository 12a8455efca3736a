"""The `Matchmaker` that a game's own code is given."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, cast

from relica.matchmaking.definition import Definition
from relica.matchmaking.directory import Directory
from relica.matchmaking.index import comparable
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


class ProcessMatchmaker(Matchmaker):
    """Answers from this process's directory. Relica's own code never goes through it."""

    def __init__(
        self, directory: Directory, kinds: Sequence[RoomKind], matchmake: Matchmake
    ) -> None:
        self._directory = directory
        self._kinds = (*kinds, RoomKind())
        self._matchmake = matchmake

    def add_type(self, definition: Definition) -> None:
        kind = next(one for one in self._kinds if issubclass(definition.room_class, one.base_class))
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
        return [
            listing
            for room in self._directory.everywhere().values()
            if _has(room, fields) and name in (None, (listing := full_listing(room))["name"])
        ]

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
            if live.stage is Stage.OPEN and name in (None, live.name) and _has(live, fields)
        ]


def _room_of(live: LiveRoom) -> Room:
    return cast(Room, live.core.room)


def _has(room: LiveRoom | RemoteRoom, fields: Mapping[str, Any]) -> bool:
    return all(comparable(room.field(key)) == comparable(fields[key]) for key in fields)
