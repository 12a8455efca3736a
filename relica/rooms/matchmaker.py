"""Room types, the five matchmaking methods, and the door through which sockets come in."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from relica.errors import SetupError
from relica.protocol.codes import ErrorCode
from relica.rooms.clock import Clock
from relica.rooms.connection import Connection
from relica.rooms.directory import Directory
from relica.rooms.errors import MatchmakeError, NotHere
from relica.rooms.hooks import DELIBERATE, Future, log, within
from relica.rooms.host import Host, Stage, new_id
from relica.rooms.index import comparable
from relica.rooms.limits import RoomLimits
from relica.rooms.listings import Listing, Listings, RemoteRoom, full_listing
from relica.rooms.presence import Topics
from relica.rooms.reservation import LEGACY_SUFFIX, JoinRequest, Reservation, Ticket
from relica.rooms.room import Room
from relica.rooms.room_type import RoomType, SortOrder
from relica.rooms.seat import interpret_auth
from relica.rooms.transport import Context, Transport

if TYPE_CHECKING:
    from relica.rooms.durable.service import DurableRooms
    from relica.store.recordings import Recordings

Resolver = Callable[[str], Awaitable[object]]
Router = Callable[[str, str, Any, Context], Awaitable[dict[str, Any]]]

# A join that finds others' new rooms failed or taken this often makes its own.
_MAX_SHARED_CREATIONS = 3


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
        self.router: Router = self._matchmake_here
        """Internal. Answers a matchmaking request from whichever process should."""
        self.types: dict[str, RoomType] = {}
        self.durable: DurableRooms | None = None
        self.recordings: Recordings | None = None
        """Internal. Where lockstep rooms store their matches."""
        self.key = ""
        """Internal. The server's signing key."""
        self.accepted_keys: tuple[str, ...] = ()
        """Internal. That key and, during a rotation, the other one."""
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

    # For the server.

    async def matchmake(
        self, method: str, target: str, options: Any = None, context: Context | None = None
    ) -> Reservation:
        """Internal. Reserve a seat in this process. Raises only `MatchmakeError`."""
        self.directory.check_running()
        options, context = self.checked_options(options), context or Context()
        if method in ("joinOrCreate", "create", "join"):
            self.directory.check_running(for_newcomer=True)
            return await self._place(JoinRequest(method, target, options, context))
        if method == "joinById":
            return await self._join_by_id(target, options, context)
        if method == "reconnect":
            return await self._reconnect(target, options.get("reconnectionToken"))
        raise MatchmakeError(ErrorCode.NO_HANDLER, f"there is no matchmaking method {method!r}")

    async def connect(
        self,
        room_id: str,
        session_id: str,
        transport: Transport,
        *,
        context: Context | None = None,
        process_id: str = "",
        reconnection_token: str | None = None,
        skip_handshake: bool = False,
        raise_if_elsewhere: bool = False,
    ) -> Connection:
        """Seat a socket without waiting for its hooks. A refusal goes through the transport."""
        connection = Connection(
            transport,
            context or Context(),
            legacy=process_id.endswith(LEGACY_SUFFIX),
            skip_handshake=skip_handshake,
            reconnecting=bool(reconnection_token),
        )
        try:
            self.directory.check_running()
            host = await self._resolve(room_id, ErrorCode.EXPIRED)
            host.admit(connection, session_id, reconnection_token or None)
        except MatchmakeError as error:
            if raise_if_elsewhere and isinstance(error, NotHere):
                raise
            connection.refuse(error)
        return connection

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
                host = self._enrol(self._type(name), room_id)
                await asyncio.shield(self.directory.spawn(self._open(host, options or {})))
                break
        host.linger()
        return host.room

    # The methods.

    async def _place(self, request: JoinRequest) -> Reservation:
        room_type = self._type(request.room_name)
        room_class = room_type.room_class
        if room_type.places_itself:
            placed: Reservation | None = await self.ask_placement(room_class._place(self, request))
            if placed is not None:
                return placed
        ticket = await self._issue_ticket(room_type, request.options, request.context)
        if request.method == "create":
            reservation: Reservation = await asyncio.shield(self._create(request, ticket))
            return reservation
        return await self._join(room_type, request, ticket)

    async def _join(self, room_type: RoomType, request: JoinRequest, ticket: Ticket) -> Reservation:
        wanted = room_type.wanted_by(request.options)
        waits = 0
        while (host := room_type.index.best(wanted)) is None:
            if waits == _MAX_SHARED_CREATIONS or not (shared := room_type.share_creation(wanted)):
                break
            waits += 1
            await asyncio.wait([shared])
        if host is not None:
            return host.reserve(ticket, request.context)
        if request.method == "join":
            raise MatchmakeError(ErrorCode.NO_ROOM_FOUND, f"no {room_type.name!r} room is open")
        creating = self._create(request, ticket)
        room_type.offer_creation(wanted, creating)
        reservation: Reservation = await asyncio.shield(creating)
        return reservation

    async def _join_by_id(
        self, room_id: str, options: dict[str, Any], context: Context
    ) -> Reservation:
        host = await self._resolve(room_id, ErrorCode.INVALID_ROOM_ID)
        ticket = await self._issue_ticket(host.type, options, context)
        if host.locked:
            raise MatchmakeError(ErrorCode.INVALID_ROOM_ID, f"room {room_id!r} is locked")
        return host.reserve(ticket, context)

    async def _reconnect(self, room_id: str, token: object) -> Reservation:
        if not isinstance(token, str):
            raise MatchmakeError(ErrorCode.EXPIRED, "reconnect needs a reconnectionToken")
        host = await self._resolve(room_id, ErrorCode.INVALID_ROOM_ID)
        return host.find_session(token)

    # Steps.

    async def _matchmake_here(
        self, method: str, target: str, options: Any, context: Context
    ) -> dict[str, Any]:
        return (await self.matchmake(method, target, options, context)).reply()

    async def ask_placement(self, placing: Awaitable[Any]) -> Any:
        return await self._ask("placement", ErrorCode.UNHANDLED, placing)

    def _type(self, name: str) -> RoomType:
        if name not in self.types:
            raise MatchmakeError(ErrorCode.NO_HANDLER, f"room type {name!r} is not defined")
        return self.types[name]

    def checked_options(self, options: Any) -> dict[str, Any]:
        if options is None or options == []:  # Lua cannot tell an empty table from an empty list.
            return {}
        if not isinstance(options, dict):
            raise MatchmakeError(400, "join options must be an object")
        if _nests_deeper(options, self.limits.max_nesting):
            raise MatchmakeError(400, f"join options nest more than {self.limits.max_nesting} deep")
        return options

    async def _issue_ticket(
        self, room_type: RoomType, options: dict[str, Any], context: Context
    ) -> Ticket:
        if not room_type.authenticates_early:
            return Ticket(new_id(), options)

        async def authenticate() -> Any:
            on_auth: Callable[..., Any] = room_type.room_class.on_auth
            result = on_auth(context.token, options, context)
            return interpret_auth(await result if isawaitable(result) else result, None)

        auth = await self._ask("on_auth", ErrorCode.AUTH_FAILED, authenticate())
        return Ticket(new_id(), options, auth)

    def _create(self, request: JoinRequest, ticket: Ticket) -> Future:
        host = self._enrol(self._type(request.room_name), new_id())

        async def open_and_reserve() -> Reservation:
            await self._open(host, request.options)
            # In the same turn of the loop, so that nobody takes the creator's seat.
            return host.reserve(ticket, request.context)

        return self.directory.spawn(open_and_reserve())

    def _enrol(self, room_type: RoomType, room_id: str) -> Host:
        host = Host(self, room_type, room_id)
        self.directory.enrol(host)
        return host

    async def _open(self, host: Host, options: Mapping[str, Any]) -> None:
        await self.directory.open(host, {**options, **host.type.options})
        host.type.learn_size(host.room.max_clients)

    async def _resolve(self, room_id: str, code_if_missing: int) -> Host:
        for resolver in self.resolvers:
            if self.directory.find(room_id) is None:
                await self._ask("finding a room", ErrorCode.UNAVAILABLE, resolver(room_id))
        host = self.directory.find(room_id)
        if host is None:
            missing = MatchmakeError(code_if_missing, f"there is no room {room_id!r}")
            raise missing.because("no_such_room")
        return host

    async def _ask(self, name: str, code: int, work: Awaitable[Any]) -> Any:
        """Await a room type's code at a time when there is no room to report to."""
        try:
            return await within(self.clock, self.limits.hook_seconds, name, work)
        except Exception as error:
            if not isinstance(error, DELIBERATE):
                log.exception("%s failed", name)
            raise MatchmakeError.wrap(error, code) from None


def _has(room: Host | RemoteRoom, fields: Mapping[str, Any]) -> bool:
    return all(comparable(room.field(key)) == comparable(fields[key]) for key in fields)


def _nests_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(item, levels - 1) for item in items)
