"""The base class of every room, and the matchmaker through which it finds others."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from inspect import getattr_static
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import UNSET

from relica.protocol.codes import CloseCode
from relica.protocol.frames import MessageType, bytes_frame, data_frame
from relica.rooms.admission import UNCHECKED
from relica.rooms.blueprint import Blueprint
from relica.rooms.client import Client, Clients, Excluded
from relica.rooms.core import RoomCore
from relica.rooms.hooks import log
from relica.rooms.inputs.channel import Inputs
from relica.rooms.inputs.form import Input, InputForm, Ranges
from relica.rooms.inputs.queue import Idle, InputRules
from relica.rooms.inputs.rewind import Rewind
from relica.rooms.live import LiveRoom, Registry
from relica.rooms.matchmaker import MatchmakerOf
from relica.rooms.messages import Handler, Route
from relica.rooms.presence import Presence
from relica.rooms.seat import Phase
from relica.rooms.services import RoomServices
from relica.rooms.timers import RoomClock, Step

Hook = Awaitable[None] | None

_LISTED_SETTINGS = frozenset({"max_clients", "private", "unlisted", "metadata"})
_COLYSEUS_SPELLINGS = {
    "maxClients": "max_clients",
    "autoDispose": "auto_dispose",
    "patchRate": "patch_rate",
    "roomId": "room_id",
    "seatReservationTimeout": "seat_reservation_timeout",
    "maxMessagesPerSecond": "max_messages_per_second",
}


class _MetadataSetting:
    """`metadata`: on a class, what its rooms begin with, and on a room, its own."""

    def __init__(self, first: Any) -> None:
        self._first = first

    def __get__(self, room: Any, owner: type) -> Any:
        if room is None:
            return self._first
        return live_room_of(room).metadata.lend()

    def __set__(self, room: Any, value: Any) -> None:
        live_room_of(room).metadata.assign(value)


class Room:
    """Subclass it, override the hooks you need, each plain or async, and `define` it.

    Settings are class attributes, and can be assigned on a room at any time.
    """

    max_clients: int | None = None
    """How many seats there are. A seat is taken from its reservation until `on_leave` ends."""

    auto_dispose: bool = True
    """Dispose of the room when its last seat is given up."""

    private: bool = False
    """A private room is joined only by its id, and no lobby shows it."""

    unlisted: bool = False
    """No lobby shows the room."""

    metadata: Any = _MetadataSetting(None)
    """Shown in lobbies, and compared in matchmaking. Assign it, or edit it in place.

    A dict, list or set that you put in is copied, so edit the one that you read back. Any other
    object, such as a dataclass, is kept as it is, and an edit to it shows within a second.
    """

    state: Any = None
    """A `Schema`, kept in step on every client. Assign it in `on_create`."""

    patch_rate: float | None = 50
    """The least milliseconds between state patches. With `None`, call `broadcast_patch`."""

    seat_reservation_timeout: float | None = None
    """Seconds for which a reserved seat waits, if not the server's setting."""

    max_messages_per_second: float | None = None
    """A client that sends more is dropped."""

    close_on_bad_input: bool = True
    """Whether a broken, unknown or invalid message also closes its sender's socket."""

    _live_room: LiveRoom

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not isinstance(getattr_static(cls, "metadata"), _MetadataSetting):
            cls.metadata = _MetadataSetting(cls.metadata)

    # Hooks.

    def on_create(self, options: Any) -> Hook:
        """`options` are the first client's, overridden by `define`'s. Raising fails the join."""

    def on_auth(self, client: Client, options: Any) -> Any:
        """A socket claims its seat. A true result admits it, and becomes `client.auth`.

        Raising or a false result, such as None, refuses. To refuse before a room is found or made,
        make this a static or class method that takes `(token, options, context)`.
        """
        return UNCHECKED

    def on_join(self, client: Client, options: Any) -> Hook:
        """The client is in `clients`, but has not been told so yet. Raise to refuse."""

    def on_drop(self, client: Client, code: int) -> Hook:
        """The socket ended without a goodbye. Call `allow_reconnection` to keep the seat."""

    def on_reconnect(self, client: Client) -> Hook:
        """The client is back. Raise to refuse."""

    def on_leave(self, client: Client, code: int) -> Hook:
        """The client is gone for good."""

    def on_before_patch(self, state: Any) -> None:
        """A patch is about to be sent, and will include what this changes. It cannot be async."""

    def on_drain(self) -> Hook:
        """The server will stop within `drain_seconds`, and matches no one new to this room."""

    def on_shutdown(self) -> Hook:
        """The server is stopping. Clients are disconnected when this returns."""

    def on_dispose(self) -> Hook:
        """The last hook of a room, after every `on_leave`. Its timers have been cleared."""

    def on_exception(self, error: Exception, hook: str) -> Hook:
        """A hook, handler (`"on_message"`) or timer (`"timer"`) raised. The room goes on."""
        log.error("%s failed in room %s (%s)", hook, self.room_id, self.room_name, exc_info=error)
        return None

    # Facts.

    @property
    def room_id(self) -> str:
        """`on_create` may assign another, such as a short code, of letters, digits, `-` and `_`."""
        return self._live_room.core.room_id

    @room_id.setter
    def room_id(self, room_id: str) -> None:
        self._live_room.rename(room_id)

    @property
    def room_name(self) -> str:
        """The name given to `define`."""
        return self._live_room.name

    @property
    def clients(self) -> Clients:
        """Those connected now. It has `len`, `in`, indexing, iteration and `get(session_id)`."""
        return self._live_room.core.clients

    @property
    def clock(self) -> RoomClock:
        """Timers that end with the room."""
        return self._live_room.core.timers

    @property
    def matchmaker(self) -> "Matchmaker":
        matchmaker: Matchmaker = self._live_room.core.blueprint.matchmaker
        return matchmaker

    @property
    def presence(self) -> Presence:
        return self._live_room.core.presence

    @property
    def locked(self) -> bool:
        """Whether `lock` has been called, or the room is full."""
        return self._live_room.locked or self._live_room.seats.is_full

    def has_reached_max_clients(self) -> bool:
        return self._live_room.seats.is_full

    # Messages.

    def broadcast(
        self,
        message_type: MessageType,
        payload: object = UNSET,
        *,
        exclude: Excluded = None,
        after_next_patch: bool = False,
    ) -> None:
        """Send to all but `exclude`. With `after_next_patch`, it follows the state's changes."""
        frame = data_frame(message_type, payload)
        self._live_room.core.send(frame, self.clients.excluding(exclude), after_next_patch)

    def broadcast_bytes(
        self,
        message_type: MessageType,
        data: bytes,
        *,
        exclude: Excluded = None,
        after_next_patch: bool = False,
    ) -> None:
        """Like `broadcast`, for bytes that are sent as they are."""
        frame = bytes_frame(message_type, data)
        self._live_room.core.send(frame, self.clients.excluding(exclude), after_next_patch)

    def broadcast_patch(self) -> None:
        """Send the state's changes now."""
        if sync := self._live_room.core.sync:
            sync.patch()

    def on_message(
        self, message_type: MessageType, handler: Callable[..., object], *, binary: bool = False
    ) -> Callable[[], None]:
        """Like `@message`, for this room alone. Returns a function that removes the handler."""
        route = Route(message_type, binary)
        added = Handler(handler, route, is_method=False)
        self._live_room.core.add_handler(route, added)
        return partial(self._live_room.core.remove_handler, route, added)

    # Time.

    def set_simulation_interval(
        self, callback: Callable[[float], object] | None, ms: float = 1000 / 60
    ) -> None:
        """Call `callback` with the milliseconds since its last call. `None` stops it."""
        self._live_room.core.timers.simulate(callback, ms)

    def set_fixed_timestep(
        self, callback: Callable[[Step], object], tick_rate: float = 60, *, sub_steps: int = 1
    ) -> None:
        """Call `callback` `tick_rate` times a second, repaying up to five steps after a stall."""
        self._live_room.core.timers.simulate_fixed(callback, tick_rate, sub_steps)

    # Prediction.

    def define_input(
        self,
        input_class: type[Input],
        *,
        sanitize: Ranges | Callable[[Input], object] | None = None,
        idle: Idle = False,
        buffer_max_size: int = 32,
        seq_field: str | None = None,
        tick_rate: float | None = None,
    ) -> Inputs[Input]:
        """From `on_create`: take what clients send with `room.input()`, as objects of a Schema.

        Its fields are numbers, strings and booleans. One that is unset, NaN or infinite has its
        default. A value that its field cannot hold makes the message invalid.

        - `sanitize` is `{field: (lowest, highest)}`, where NaN becomes the lowest, or a function
          that edits each input.
        - `idle` stands in when no input waits: `True` for the defaults, a dict of fields, or a
          function such as `lambda inputs: inputs.latest`.
        - Past `buffer_max_size` waiting inputs, the oldest is dropped.
        - `seq_field` names a number that each input must raise, or be dropped.
        - `tick_rate` is the steps a second that clients are told, if not those of the room's loop.
        """
        form, clock = InputForm(input_class, sanitize or {}), self.clock
        rules = InputRules(form, idle, buffer_max_size, seq_field, lambda: clock.elapsed_time)
        return self._live_room.define_input(rules, tick_rate)

    def allow_rewind_state(self, max_rewind_ms: float = 500) -> Rewind:
        """After `define_input`: keep this much of the past, and have inputs say their times."""
        return self._live_room.allow_rewind(max_rewind_ms)

    # Seats.

    def lock(self) -> None:
        """Let no one new in, not even by id. Reserved seats and reconnections still hold."""
        self._live_room.set_locked(True)

    def unlock(self) -> None:
        """Undo `lock`."""
        self._live_room.set_locked(False)

    def set_private(self, private: bool = True) -> None:
        """The same as assigning `private`."""
        self.private = private

    def set_metadata(self, metadata: Any) -> None:
        """The same as assigning `metadata`."""
        self.metadata = metadata

    def allow_reconnection(self, client: Client, seconds: float | None) -> asyncio.Future[Client]:
        """From `on_drop`: keep the seat for `seconds`, or with None for as long as it takes.

        If the client returns, `on_reconnect` runs; if not, `on_leave`. Cancel the result or kick
        the client to give up. Awaiting it is optional, and may raise `ReconnectionExpired`.
        """
        seat = self._live_room.seats.of(client)
        if seat is None or seat.phase is not Phase.AWAY:
            raise RuntimeError("call allow_reconnection from on_drop, for the client that dropped")
        return seat.allow_reconnection(seconds)

    def kick_client(self, session_id: str, code: int = CloseCode.CONSENTED) -> None:
        """Like `client.leave`, and also for a seat that is reserved or kept for a reconnection."""
        if seat := self._live_room.seats.get(session_id):
            seat.kick(code)

    def disconnect(self, code: int = CloseCode.CONSENTED) -> None:
        """Send every client away, and dispose of the room."""
        self._live_room.close(code)

    if not TYPE_CHECKING:  # A visible __setattr__ would let any misspelt attribute type-check.

        def __setattr__(self, name, value):
            if name == "state":
                self._live_room.set_state(value)
            elif name in _COLYSEUS_SPELLINGS:
                raise AttributeError(f"{name} is spelt {_COLYSEUS_SPELLINGS[name]} in Relica")
            object.__setattr__(self, name, value)
            if name in _LISTED_SETTINGS:
                self._live_room.changed()
            elif name == "auto_dispose":
                self._live_room.linger()
            elif name == "patch_rate" and self._live_room.core.sync:
                self._live_room.core.sync.reschedule()


class Matchmaker(MatchmakerOf[Room], Protocol):
    """Finds rooms and reserves seats for a game's own code.

    `reserve_seat`, `find_rooms` and `remote_room_call` span every process. The rest deal in `Room`
    objects, and so in this process alone.
    """


# The two doors between a game's room and the server's side of it, which the game never sees.


def new_room(
    room_class: type[Room],
    room_id: str,
    serial: int,
    blueprint: Blueprint,
    services: RoomServices,
    registry: Registry,
) -> LiveRoom:
    """The two are tied before `__init__`, so that a room's own need not call ours."""
    room = room_class.__new__(room_class)
    core = RoomCore(room, room_id, blueprint, services)
    live = room._live_room = LiveRoom(core, room_class.metadata, serial, registry)  # noqa: SLF001
    return live


def live_room_of(room: Room) -> LiveRoom:
    return room._live_room  # noqa: SLF001
