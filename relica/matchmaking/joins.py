"""A client's way into a room of this process: five matchmaking methods, then its socket."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from relica.matchmaking.directory import Directory
from relica.matchmaking.filters import Filter
from relica.matchmaking.kind import JoinRequest, RoomKind
from relica.matchmaking.room_type import RoomType
from relica.protocol.codes import ErrorCode
from relica.rooms.admission import interpret_auth
from relica.rooms.connection import Connection
from relica.rooms.error_feed import Sighting
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import DELIBERATE, Future, log, within
from relica.rooms.live import LiveRoom
from relica.rooms.payloads import nests_deeper
from relica.rooms.reservation import Reservation, Ticket
from relica.rooms.services import new_id
from relica.rooms.transport import Context
from relica.tasks import resolved

# A join that finds others' new rooms failed or taken this often makes its own.
_MAX_SHARED_CREATIONS = 3
# A stored room can be handed to another process in the moment after it is opened.
_MAX_OPENINGS = 3


class Joins:
    """Reserves the seats of this process, and gives sockets theirs."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._services = directory.services

    async def matchmake(
        self, method: str, target: str, options: Any = None, context: Context | None = None
    ) -> Reservation:
        """Reserve a seat in this process. Raises only `MatchmakeError`."""
        self._directory.check_running()
        options, context = self.checked_options(options), context or Context()
        if method in ("joinOrCreate", "create", "join"):
            self._directory.check_running(for_newcomer=True)
            return await self._place(JoinRequest(method, target, options, context))
        if method == "joinById":
            return await self._join_by_id(target, options, context)
        if method == "reconnect":
            return await self._reconnect(target, options.get("reconnectionToken"))
        raise MatchmakeError(ErrorCode.NO_HANDLER, f"there is no matchmaking method {method!r}")

    async def answer(
        self, method: str, target: str, options: Any, context: Context
    ) -> dict[str, Any]:
        return (await self.matchmake(method, target, options, context)).reply()

    async def admit(
        self, connection: Connection, room_id: str, session_id: str, token: str
    ) -> LiveRoom:
        """Seat a socket without waiting for its hooks, or raise `MatchmakeError`."""
        self._directory.check_running()
        live = await self.resolve(room_id, ErrorCode.EXPIRED)
        live.seats.admit(connection, session_id, token or None)
        return live

    # The methods.

    async def _place(self, request: JoinRequest) -> Reservation:
        room_type = self._directory.type_named(request.room_name)
        ticket = await self._issue_ticket(room_type, request.options, request.context)
        if room_type.kind.places_joins:
            placed: Reservation = await self.ask_placement(room_type.kind.place(request, ticket))
            return placed
        wanted = room_type.wanted_by(request.options)  # It refuses a bad value for `create` too.
        if request.method == "create":
            reservation: Reservation = await asyncio.shield(self._create(request, ticket))
            return reservation
        return await self._join(room_type, wanted, request, ticket)

    async def _join(
        self, room_type: RoomType, wanted: Filter, request: JoinRequest, ticket: Ticket
    ) -> Reservation:
        waits = 0
        while (live := room_type.index.best(wanted)) is None:
            if waits == _MAX_SHARED_CREATIONS or not (shared := room_type.share_creation(wanted)):
                break
            waits += 1
            await asyncio.wait([shared])
        if live is not None:
            return live.reserve(ticket, request.context)
        if request.method == "join":
            raise MatchmakeError(ErrorCode.NO_ROOM_FOUND, f"no {request.room_name!r} room is open")
        creating = self._create(request, ticket)
        room_type.offer_creation(wanted, creating)
        reservation: Reservation = await asyncio.shield(creating)
        return reservation

    async def _join_by_id(
        self, room_id: str, options: dict[str, Any], context: Context
    ) -> Reservation:
        live = await self.resolve(room_id, ErrorCode.INVALID_ROOM_ID)
        ticket = await self._issue_ticket(self._directory.types[live.name], options, context)
        if live.locked:
            raise MatchmakeError(ErrorCode.INVALID_ROOM_ID, f"room {room_id!r} is locked")
        return live.reserve(ticket, context)

    async def _reconnect(self, room_id: str, token: object) -> Reservation:
        if not isinstance(token, str):
            raise MatchmakeError(ErrorCode.EXPIRED, "reconnect needs a reconnectionToken")
        live = await self.resolve(room_id, ErrorCode.INVALID_ROOM_ID)
        return live.find_session(token)

    # Steps.

    async def ask_placement(self, placing: Awaitable[Any]) -> Any:
        return await self._ask("placement", ErrorCode.UNHANDLED, placing)

    def checked_options(self, options: Any) -> dict[str, Any]:
        if options is None or options == []:  # Lua cannot tell an empty table from an empty list.
            return {}
        if not isinstance(options, dict):
            raise MatchmakeError(400, "join options must be an object")
        if nests_deeper(options, levels := self._services.settings.max_nesting):
            raise MatchmakeError(400, f"join options nest more than {levels} deep")
        return options

    async def _issue_ticket(
        self, room_type: RoomType, options: dict[str, Any], context: Context
    ) -> Ticket:
        if not room_type.blueprint.authenticates_early:
            return Ticket(new_id(), options)

        async def authenticate() -> Any:
            room_class = room_type.definition.room_class
            on_auth: Callable[..., Any] = room_class.on_auth
            result = on_auth(context.token, options, context)
            return interpret_auth(room_class, await resolved(result), None)

        auth = await self._ask("on_auth", ErrorCode.AUTH_FAILED, authenticate())
        return Ticket(new_id(), options, auth)

    def _create(self, request: JoinRequest, ticket: Ticket) -> Future:
        live = self._directory.enrol(self._directory.types[request.room_name])

        async def open_and_reserve() -> Reservation:
            await self._directory.open(live, request.options)
            # In the same turn of the loop, so that nobody takes the creator's seat.
            return live.reserve(ticket, request.context)

        return self._services.lifecycles.start(open_and_reserve())

    async def resolve(self, room_id: str, code_if_missing: int) -> LiveRoom:
        """The open room with this id. A stored one is opened if need be."""
        openings = 0
        while (live := self._directory.find(room_id)) is None:
            if openings == _MAX_OPENINGS:
                raise MatchmakeError(ErrorCode.UNAVAILABLE, "the room is moving; try again")
            if not await self._open_stored(room_id):
                missing = MatchmakeError(code_if_missing, f"there is no room {room_id!r}")
                raise missing.because("no_such_room")
            openings += 1
        return live

    async def _open_stored(self, room_id: str) -> bool:
        for kind in self._stored_kinds():
            if await self._ask("finding a room", ErrorCode.UNAVAILABLE, kind.open_stored(room_id)):
                return True
        return False

    async def _ask(self, name: str, code: int, work: Awaitable[Any]) -> Any:
        """Await a room type's code at a time when there is no room to report to."""
        clock, seconds = self._services.clock, self._services.settings.hook_seconds
        try:
            return await within(clock, seconds, name, work, self._excuse)
        except Exception as error:
            if not isinstance(error, DELIBERATE):
                log.exception("%s failed", name)
                self._services.errors.tell(Sighting(error, name))
            raise MatchmakeError.wrap(error, code) from None

    def _excuse(self) -> Future | None:
        return next(filter(None, (kind.excuse() for kind in self._stored_kinds())), None)

    def _stored_kinds(self) -> list[RoomKind]:
        kinds = (room_type.kind for room_type in self._directory.types.values())
        return [kind for kind in dict.fromkeys(kinds) if kind.is_stored]
