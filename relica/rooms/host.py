"""The machinery behind one `Room`: its seats, its place in matchmaking, and its end."""

import enum
import re
import secrets
import time
from collections.abc import Coroutine, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from relica._core.sending import deliver
from relica.protocol.codes import CloseCode, ErrorCode
from relica.protocol.frames import MessageType
from relica.protocol.records import MAX_SAFE_INTEGER
from relica.rooms.client import Client, Clients
from relica.rooms.clock import Alarm
from relica.rooms.connection import Connection
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import Future, Hooks
from relica.rooms.messages import WILDCARD, Handler, Route
from relica.rooms.metadata import Metadata
from relica.rooms.presence import Presence
from relica.rooms.reservation import Reservation, Ticket
from relica.rooms.seat import Phase, Seat
from relica.rooms.sign_ins import SignIn, renewed
from relica.rooms.sync import StateSync
from relica.rooms.timers import RoomClock
from relica.rooms.transport import Context
from relica.schema import Schema

if TYPE_CHECKING:
    from relica.rooms.matchmaker import Matchmaker
    from relica.rooms.room import Room
    from relica.rooms.room_type import RoomType

_ROOM_ID = re.compile(r"[A-Za-z0-9_-]+")


def new_id() -> str:
    """It never starts with `-`, which a command line would take for a flag."""
    return secrets.token_urlsafe(9).replace("-", "_")


class Stage(enum.Enum):
    CREATING = enum.auto()
    OPEN = enum.auto()
    CLOSING = enum.auto()
    DISPOSING = enum.auto()


class Host:
    def __init__(self, matchmaker: "Matchmaker", room_type: "RoomType", room_id: str) -> None:
        self.matchmaker = matchmaker
        self.clock = matchmaker.clock
        self.limits = matchmaker.limits
        self.type = room_type
        self.room_id = room_id
        self.stage = Stage.CREATING
        self.serial = room_type.next_serial()
        self.created_at = time.time()
        self.locked = False
        self.created_with: dict[str, Any] | None = None
        self.metadata = Metadata(room_type.room_class.metadata)
        self.hooks = Hooks(self)
        self.connected: dict[str, Client] = {}
        self.clients = Clients(self.connected)
        self.seats: dict[str, Seat] = {}
        self.handlers = room_type.handlers
        self.sync: StateSync | None = None
        self._tokens: dict[str, Seat] = {}
        self._started_at = self.clock.time()
        self._timers: RoomClock | None = None
        self._presence: Presence | None = None
        self._grace: Alarm | None = None
        # Set before __init__, so that a room's own __init__ need not call ours.
        self.room: Room = room_type.room_class.__new__(room_type.room_class)
        self.room._host = self

    # Life.

    async def create(self, options: dict[str, Any]) -> None:
        self.created_with = self.type.indexed_options(options) or None
        try:
            await self.hooks.ask("__init__")
            if self.created_with:
                self.room.metadata = {**(self.metadata.value or {}), **self.created_with}
            await self.hooks.ask("on_create", options)
        except Exception as error:
            raise MatchmakeError.wrap(error, ErrorCode.UNHANDLED) from error

    def rename(self, room_id: str) -> None:
        if self.stage is not Stage.CREATING:
            raise RuntimeError("room_id can be set only in on_create")
        if not _ROOM_ID.fullmatch(room_id):
            raise ValueError("a room_id is made of letters, digits, - and _")
        self.room_id = room_id

    def open(self) -> None:
        self.stage = Stage.OPEN
        self.changed()
        self.linger()

    def linger(self) -> None:
        """Keep an empty room for as long as a seat would be kept."""
        self._end_grace()
        if self.room.auto_dispose and not self.seats and self.stage is Stage.OPEN:
            self._grace = self.clock.call_later(self.limits.seat_seconds, self._dispose_if_empty)

    def close(self, code: int) -> None:
        """Send everyone away, then dispose."""
        if self.stage is Stage.CREATING:
            raise RuntimeError("a room cannot disconnect in on_create; raise an error instead")
        if self.stage is not Stage.OPEN:
            return
        self.stage = Stage.CLOSING
        self.changed()
        if self.sync:
            self.sync.flush()
        for seat in tuple(self.seats.values()):
            seat.evict(code)
        self._dispose_if_empty()

    async def shut_down(self) -> None:
        if self.stage is Stage.OPEN:
            await self.hooks.tell("on_shutdown")
            self.close(self.room._shutdown_code)

    async def dispose(self) -> None:
        if self._timers:
            self._timers._stop()
        if self._presence:
            self._presence._close()
        await self.hooks.tell("on_dispose")
        if self.sync:
            self.sync.close()
            self.sync = None
        await self.hooks.drain()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> Future:
        return self.matchmaker.directory.spawn(work)

    def _dispose_if_empty(self) -> None:
        if self.seats:
            return
        if self.stage is Stage.CLOSING or (self.stage is Stage.OPEN and self.room.auto_dispose):
            self._end_grace()
            self.stage = Stage.DISPOSING
            self.changed()
            self.matchmaker.directory.dispose(self)

    def _end_grace(self) -> None:
        if self._grace is not None:
            self._grace.cancel()
            self._grace = None

    # Matchmaking.

    @property
    def is_full(self) -> bool:
        limit = self.room.max_clients
        return limit is not None and len(self.seats) >= limit

    @property
    def is_joinable(self) -> bool:
        """Whether `join` and `joinOrCreate` may pick this room."""
        return self.stage is Stage.OPEN and not (self.locked or self.room.private or self.is_full)

    def changed(self) -> None:
        if self.stage is not Stage.CREATING:
            self.type.index.update(self)
            self.matchmaker.listings.changed(self)

    def listing(self) -> dict[str, Any]:
        room = self.room
        unlimited = room.max_clients is None or room.max_clients > MAX_SAFE_INTEGER
        return {
            "name": self.type.name,
            "roomId": self.room_id,
            "processId": self.matchmaker.process_id,
            "clients": len(self.seats),
            "maxClients": float("inf") if unlimited else room.max_clients,
            "locked": room.locked,
            "private": room.private,
            "unlisted": room.unlisted,
            "createdAt": datetime.fromtimestamp(self.created_at, UTC),
        }

    def field(self, name: str) -> Any:
        """The value that `filter_by`, `sort_by` and queries compare."""
        if name == "clients":
            return len(self.seats)
        if name in ("maxClients", "max_clients"):
            return self.room.max_clients
        if name in ("createdAt", "created_at"):
            return self.serial
        metadata = self.metadata.value
        if isinstance(metadata, dict) and name in metadata:
            return metadata[name]
        return self.created_with.get(name) if self.created_with else None

    # Seats.

    def reserve(self, ticket: Ticket, context: Context) -> Reservation:
        if ticket.session_id in self.seats:
            raise MatchmakeError(ErrorCode.EXPIRED, "that session already has a seat in the room")
        seconds = self.room.seat_reservation_timeout or self.limits.seat_seconds
        self._add_seat(ticket, context).expire_after(seconds)
        return Reservation(self, ticket.session_id)

    def admit(self, connection: Connection, session_id: str, token: str | None) -> None:
        """Give a socket its seat, or raise `MatchmakeError`."""
        self._standing_sign_in(connection.context)
        seat = self.seats.get(session_id)
        if token is None:
            if seat is None or seat.phase is not Phase.RESERVED:
                raise MatchmakeError(ErrorCode.EXPIRED, "the seat has expired or is taken")
            seat.claim(connection)
        elif (ticket := self.room._redeem_token(token)) and ticket.session_id == session_id:
            self._add_seat(ticket, connection.context).claim(connection, predecessor=seat)
            if seat is not None:
                seat.evict(CloseCode.WITH_ERROR)
        elif seat is not None and self._tokens.get(token) is seat and seat.can_resume:
            seat.resume(connection)
        else:
            raise _bad_token()

    def find_session(self, token: str) -> Reservation:
        """Answer a `reconnect` request. Nothing changes until the socket brings the same token."""
        if ticket := self.room._redeem_token(token):
            self.linger()
            return Reservation(self, ticket.session_id)
        seat = self._tokens.get(token)
        if seat is None or not seat.can_resume:
            raise _bad_token()
        return Reservation(self, seat.client.session_id)

    def set_tokens(self, seat: Seat, tokens: tuple[str, ...]) -> None:
        for token in seat.tokens:
            self._tokens.pop(token, None)
        seat.tokens = tokens
        self._tokens.update(dict.fromkeys(tokens, seat))

    def release(self, seat: Seat) -> None:
        self.set_tokens(seat, ())
        if self.seats.get(seat.client.session_id) is seat:
            del self.seats[seat.client.session_id]
            self.matchmaker.directory.seat_count -= 1
            self._dispose_if_empty()
            self.changed()

    def _add_seat(self, ticket: Ticket, context: Context) -> Seat:
        is_new = ticket.session_id not in self.seats
        if self.stage is not Stage.OPEN:
            raise MatchmakeError(ErrorCode.INVALID_ROOM_ID, f"room {self.room_id!r} is closed")
        if is_new and self.is_full:
            raise MatchmakeError(ErrorCode.INVALID_ROOM_ID, f"room {self.room_id!r} is full")
        seat = Seat(self, ticket.session_id, ticket.options, context, ticket.auth)
        seat.client.sign_ins = renewed(ticket.sign_ins, self._standing_sign_in(context))
        self.seats[ticket.session_id] = seat
        self.matchmaker.directory.seat_count += is_new
        self._end_grace()
        self.changed()
        return seat

    def _standing_sign_in(self, context: Context) -> SignIn | None:
        """It may have ended since its request was let in, here or at another process."""
        sign_ins = self.matchmaker.sign_ins
        sign_in = context.sign_in or (sign_ins.vouch(context.account) if context.account else None)
        if sign_in and (refusal := sign_ins.refusal(sign_in)):
            raise MatchmakeError.signed_out(refusal)
        return sign_in

    # What a room does.

    @property
    def timers(self) -> RoomClock:
        if self._timers is None:
            self._timers = RoomClock(self.clock, self.hooks, self._started_at)
        if self.stage is Stage.DISPOSING:
            self._timers._stop()
        return self._timers

    @property
    def presence(self) -> Presence:
        if self._presence is None:
            self._presence = Presence(self.matchmaker.topics, self)
        if self.stage is Stage.DISPOSING:
            self._presence._close()
        return self._presence

    def set_state(self, state: object) -> None:
        if not isinstance(state, Schema):
            raise TypeError(f"a room's state must be a Schema, not {type(state).__name__}")
        if self.sync:
            self.sync.replace(state)
        elif self._tokens:
            raise RuntimeError("set the state before a client has joined: in on_create")
        elif self.stage is not Stage.DISPOSING:
            self.sync = StateSync(self, state)

    def send(self, frame: bytes, receivers: Iterable[Client], after_next_patch: bool) -> None:
        if after_next_patch and self.sync:
            self.sync.after_next_patch(partial(self.send, frame, tuple(receivers), False))
        else:
            deliver(frame, receivers)

    def find_handler(self, message_type: MessageType, binary: bool) -> Handler | None:
        handlers: dict[Any, Handler] = self.handlers
        return (
            handlers.get((message_type, binary))
            or handlers.get((WILDCARD, binary))
            or handlers.get((WILDCARD, False))
        )

    def add_handler(self, route: Route, handler: Handler) -> None:
        self.handlers = {**self.handlers, route: handler}  # The first table is the whole type's.

    def remove_handler(self, route: Route, handler: Handler) -> None:
        if self.handlers.get(route) is handler:
            del self.handlers[route]


def _bad_token() -> MatchmakeError:
    return MatchmakeError(ErrorCode.EXPIRED, "the reconnection token is wrong or has expired")
