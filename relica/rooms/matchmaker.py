"""The room types and rooms of a process, as a game's own code reaches them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from relica.errors import SetupError
from relica.protocol.codes import ErrorCode
from relica.rooms.clock import Clock
from relica.rooms.directory import Directory
from relica.rooms.errors import MatchmakeError
from relica.rooms.host import Host, Stage, new_id
from relica.rooms.index import comparable
from relica.rooms.joins import Joins
from relica.rooms.limits import RoomLimits
from relica.rooms.listings import Listing, Listings, RemoteRoom, full_listing
from relica.rooms.presence import Topics
from relica.rooms.reservation import Reservation, Ticket
from relica.rooms.room import Room
from relica.rooms.room_type import RoomType, SortOrder
from relica.rooms.sign_ins import SignIns
from relica.rooms.transport import Context

if TYPE_CHECKING:
    from relica.rooms.durable.service import DurableMatchmaking
    from relica.store.recordings import Recordings

Resolver = Callable[[str], Awaitable[Room | None]]
Router = Callable[[str, str, Any, Context], Awaitable[dict[str, Any]]]


class Matchmaker:
    def __init__(
        self,
        limits: RoomLimits | None = None,
        *,
        process_id: str | None = None,
        public_address: str | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.limits = limits or RoomLimits()
        self.process_id = process_id or new_id()
        self.public_address = public_address
        self.clock = clock or Clock()
        self.directory = Directory()
        self.listings = Listings()
        self.topics = Topics()
        self.joins = Joins(self)
        """Internal. Reserves and gives the seats of this process."""
        self.router: Router = self.joins.answer
        """Internal. Answers a matchmaking request from whichever process should."""
        self.types: dict[str, RoomType] = {}
        self.durable: DurableMatchmaking | None = None
        self.recordings: Recordings | None = None
        """Internal. Where lockstep rooms store their matches."""
        self.key = ""
        """Internal. The server's signing key."""
        self.accepted_keys: tuple[str, ...] = ()
        """Internal. That key and, during a rotation, the other one."""
        self.sign_ins = SignIns()
        """Internal. Which sign-ins have ended."""
        self.speed = 1.0
        """Internal. How many times faster than the clock game time runs."""
        self.resolvers: list[Resolver] = []
        """Internal. Each is awaited with an id that is not in memory, and may `open_room` it."""

    @property
    def room_count(self) -> int:
        return len(self.directory.hosts)

    @property
    def client_count(self) -> int:
        """Seats: reserved, taken or kept for a reconnection."""
        return self.directory.seat_count

    @property
    def shutting_down(self) -> bool:
        return self.directory.shutting_down

    def define(
        self,
        name: str,
        room_class: type[Room],
        *,
        filter_by: Sequence[str] = (),
        sort_by: Mapping[str, SortOrder] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Let clients ask for `name`. In `on_create`, `options` override the client's."""
        if name in self.types:
            raise SetupError(f"room type {name!r} is defined twice")
        self.types[name] = RoomType(name, room_class, filter_by, sort_by or {}, options or {})

    async def shutdown(self) -> None:
        """Refuse new joins, and return once every room has been disposed."""
        await self.directory.shut_down()

    # For a game's own code.

    async def reserve_seat(
        self,
        target: str,
        options: Mapping[str, Any] | None = None,
        *,
        method: str = "joinOrCreate",
        account: str | None = None,
    ) -> dict[str, Any]:
        """Matchmake for a client, which passes the result to `consumeSeatReservation`."""
        return await self.router(method, target, dict(options or {}), Context(account=account))

    async def find_rooms(self, name: str | None = None, /, **fields: Any) -> list[Listing]:
        """The listings of every process's rooms that have these values, private ones included."""
        return [
            listing
            for room in self.everywhere().values()
            if _has(room, fields) and name in (None, (listing := full_listing(room))["name"])
        ]

    async def create_room(self, name: str, options: Mapping[str, Any] | None = None) -> Room:
        """A room with no seat reserved. With `auto_dispose`, it waits as long as a seat would."""
        host = self._enrol(self._type(name), new_id())
        await asyncio.shield(self.directory.spawn(self._open(host, options or {})))
        return host.room

    def reserve_seat_for(
        self,
        room: Room,
        options: Mapping[str, Any] | None = None,
        auth: Any = None,
        *,
        context: Context | None = None,
        session_id: str | None = None,
    ) -> Reservation:
        """Reserve a seat even in a locked or private room, though not in a full one."""
        ticket = Ticket(session_id or new_id(), dict(options or {}), auth)
        return room._host.reserve(ticket, context or Context())

    def get_room_by_id(self, room_id: str) -> Room | None:
        host = self.directory.find(room_id)
        return host.room if host else None

    def query(self, name: str | None = None, /, **fields: Any) -> list[Room]:
        """This process's rooms of a type that have these values. It looks at every room."""
        return [
            host.room
            for host in self.directory.hosts.values()
            if host.stage is Stage.OPEN and name in (None, host.type.name) and _has(host, fields)
        ]

    def everywhere(self) -> dict[str, Host | RemoteRoom]:
        """Internal. The open plain rooms of every process."""
        own = {host.room_id: host for host in self.directory.plain_rooms()}
        return {
            **self.listings.remote,
            **{key: own[key] for key in own if self.directory.find(key)},
        }

    async def open_room(
        self, name: str, room_id: str, options: Mapping[str, Any] | None = None
    ) -> Room:
        """Internal. The open room with this id, created if need be. Concurrent callers share it."""
        while (host := self.directory.find(room_id)) is None:
            if room_id in self.directory.hosts:
                await self.directory.wait_for_change(room_id)
            else:
                new = self._enrol(self._type(name), room_id)
                await asyncio.shield(self.directory.spawn(self._open(new, options or {})))
        host.linger()
        return host.room

    # Steps.

    def _type(self, name: str) -> RoomType:
        if name not in self.types:
            raise MatchmakeError(ErrorCode.NO_HANDLER, f"room type {name!r} is not defined")
        return self.types[name]

    def _enrol(self, room_type: RoomType, room_id: str) -> Host:
        host = Host(self, room_type, room_id)
        self.directory.enrol(host)
        return host

    async def _open(self, host: Host, options: Mapping[str, Any]) -> None:
        await self.directory.open(host, {**options, **host.type.options})
        host.type.learn_size(host.room.max_clients)


def _has(room: Host | RemoteRoom, fields: Mapping[str, Any]) -> bool:
    return all(comparable(room.field(key)) == comparable(fields[key]) for key in fields)
