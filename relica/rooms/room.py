"""The base class of every room."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from inspect import getattr_static
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import UNSET

from relica.protocol.codes import CloseCode
from relica.protocol.frames import MessageType, bytes_frame, data_frame
from relica.rooms.client import Client, Clients, Excluded
from relica.rooms.hooks import log
from relica.rooms.host import Host
from relica.rooms.messages import Handler, Route
from relica.rooms.presence import Presence
from relica.rooms.reservation import JoinRequest, Reservation, Ticket
from relica.rooms.timers import RoomClock, Step

if TYPE_CHECKING:
    from relica.rooms.matchmaker import Matchmaker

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
    """`metadata`: on a class, what its rooms begin with, and on a room, what its host holds."""

    def __init__(self, first: Any) -> None:
        self._first = first

    def __get__(self, room: Any, owner: type) -> Any:
        return self._first if room is None else room._host.metadata.lend(room._host.changed)

    def __set__(self, room: Any, value: Any) -> None:
        room._host.metadata.value = value


class Room:
    """Subclass it, override the hooks you need, each plain or async, and `define` it.

    Settings are class attributes, and can be assigned on a room at any time.
    """

    max_clients: int | None = None
    """Seats, whether reserved, taken or kept for a reconnection."""

    auto_dispose: bool = True
    """Dispose of the room when its last seat is given up."""

    private: bool = False
    """A private room is joined only by its id, and no lobby shows it."""

    unlisted: bool = False
    """No lobby shows the room."""

    metadata: Any = _MetadataSetting(None)
    """Shown in lobbies, and compared by `filter_by` and `sort_by`."""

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

    _host: Host

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not isinstance(getattr_static(cls, "metadata"), _MetadataSetting):
            cls.metadata = _MetadataSetting(cls.metadata)

    # Hooks.

    def on_create(self, options: Any) -> Hook:
        """Before anyone joins. `options` are the first client's, overridden by `define`'s."""

    def on_auth(self, client: Client, options: Any) -> Any:
        """Raise or return False to refuse. Any other result becomes `client.auth`."""

    def on_join(self, client: Client, options: Any) -> Hook:
        """Raise to refuse. Either way, `on_leave` follows exactly once."""

    def on_drop(self, client: Client, code: int) -> Hook:
        """The socket ended without a goodbye. Call `allow_reconnection` to keep the seat."""

    def on_reconnect(self, client: Client) -> Hook:
        """The client is back. Raise to refuse."""

    def on_leave(self, client: Client, code: int) -> Hook:
        """The client is gone for good."""

    def on_before_patch(self, state: Any) -> None:
        """A patch is about to be sent, and will include what this changes."""

    def on_drain(self) -> Hook:
        """The server will stop within `drain_seconds`, and matches no one new to this room."""

    def on_shutdown(self) -> Hook:
        """The server is stopping. Clients are disconnected when this returns."""

    def on_dispose(self) -> Hook:
        """The last hook of a room, after every `on_leave`."""

    def on_exception(self, error: Exception, hook: str) -> Hook:
        """Another hook, a handler (`"on_message"`) or a timer (`"timer"`) raised."""
        log.error("%s failed in room %s (%s)", hook, self.room_id, self.room_name, exc_info=error)
        return None

    # Facts.

    @property
    def room_id(self) -> str:
        """`on_create` may assign another."""
        return self._host.room_id

    @room_id.setter
    def room_id(self, room_id: str) -> None:
        self._host.rename(room_id)

    @property
    def room_name(self) -> str:
        return self._host.type.name

    @property
    def clients(self) -> Clients:
        return self._host.clients

    @property
    def clock(self) -> RoomClock:
        return self._host.timers

    @property
    def matchmaker(self) -> "Matchmaker":
        return self._host.matchmaker

    @property
    def presence(self) -> Presence:
        return self._host.presence

    @property
    def locked(self) -> bool:
        """By `lock`, or by being full."""
        return self._host.locked or self._host.is_full

    def has_reached_max_clients(self) -> bool:
        return self._host.is_full

    # Messages.

    def broadcast(
        self,
        message_type: MessageType,
        payload: object = UNSET,
        *,
        exclude: Excluded = None,
        after_next_patch: bool = False,
    ) -> None:
        """Encode once, and send to every client but those in `exclude`."""
        frame = data_frame(message_type, payload)
        self._host.send(frame, self.clients._except(exclude), after_next_patch)

    def broadcast_bytes(
        self,
        message_type: MessageType,
        data: bytes,
        *,
        exclude: Excluded = None,
        after_next_patch: bool = False,
    ) -> None:
        frame = bytes_frame(message_type, data)
        self._host.send(frame, self.clients._except(exclude), after_next_patch)

    def broadcast_patch(self) -> None:
        """Send the state's changes now."""
        if sync := self._host.sync:
            sync.patch()

    def on_message(
        self, message_type: MessageType, handler: Callable[..., object], *, binary: bool = False
    ) -> Callable[[], None]:
        """Like `@message`, for this room alone. Returns a function that removes the handler."""
        route = Route(message_type, binary)
        added = Handler(handler, route, is_method=False)
        self._host.add_handler(route, added)
        return partial(self._host.remove_handler, route, added)

    # Time.

    def set_simulation_interval(
        self, callback: Callable[[float], object] | None, ms: float = 1000 / 60
    ) -> None:
        """Call `callback` with the milliseconds since its last call. `None` stops it."""
        self.clock._simulate(callback, ms)

    def set_fixed_timestep(self, callback: Callable[[Step], object], tick_rate: float = 60) -> None:
        """Call `callback` `tick_rate` times a second, repaying up to five steps after a stall."""
        self.clock._simulate_fixed(callback, tick_rate)

    # Seats.

    def lock(self) -> None:
        """Let no one new in, not even by id. Reserved seats and reconnections still hold."""
        self._host.locked = True
        self._host.changed()

    def unlock(self) -> None:
        self._host.locked = False
        self._host.changed()

    def set_private(self, private: bool = True) -> None:
        self.private = private

    def set_metadata(self, metadata: Any) -> None:
        self.metadata = metadata

    def allow_reconnection(self, client: Client, seconds: float | None) -> asyncio.Future[Client]:
        """From `on_drop`: keep the seat for `seconds`, or until the result is cancelled.

        Awaiting the result is optional. It gives the client, or raises `ReconnectionExpired`.
        """
        return client._seat.allow_reconnection(seconds)

    def kick_client(self, session_id: str, code: int = CloseCode.CONSENTED) -> None:
        """Like `client.leave`, and also for a seat that is reserved or kept for a reconnection."""
        if seat := self._host.seats.get(session_id):
            seat.kick(code)

    def disconnect(self, code: int = CloseCode.CONSENTED) -> None:
        """Send every client away, and dispose of the room."""
        self._host.close(code)

    # Seams for Relica's own kinds of room. They are not public.

    _shutdown_code: ClassVar[int] = CloseCode.SERVER_SHUTDOWN
    """What sockets close with when the server stops. After 4010, clients come back."""

    _durable: ClassVar[bool] = False
    """Whether the room outlives its process, and so is found through the database."""

    _discreet: ClassVar[bool] = False
    """Whether a reservation's reply hides how full and how old the room is."""

    @classmethod
    async def _place(cls, matchmaker: "Matchmaker", request: JoinRequest) -> Reservation | None:
        """Take over `create`, `join` and `joinOrCreate`; `None` leaves them to the index.

        Authenticate, choose an id, await `matchmaker.open_room`, and return
        `matchmaker.reserve_seat_for` with no await between the two. Raise to refuse.
        """
        return None

    def _issue_token(self, client: Client) -> str | None:
        """A reconnection token of the room's own: at most 255 URL-safe bytes, without `:`."""
        return None

    def _redeem_token(self, token: str) -> Ticket | None:
        """Whom a token from `_issue_token` is for, even if this process never seated them.

        The bearer gets a new seat under the ticket's session id, through `on_auth` and `on_join`,
        after any earlier seat of that session has been through `on_leave`. It must not raise.
        """
        return None

    def _on_ack(self, client: Client) -> None:
        """The client has just been sent its state and held messages, at a join or reconnection."""

    if not TYPE_CHECKING:  # A visible __setattr__ would let any misspelt attribute type-check.

        def __setattr__(self, name, value):
            if name == "state":
                self._host.set_state(value)
            elif name in _COLYSEUS_SPELLINGS:
                raise AttributeError(f"{name} is spelt {_COLYSEUS_SPELLINGS[name]} in Relica")
            object.__setattr__(self, name, value)
            if name in _LISTED_SETTINGS:
                self._host.changed()
            elif name == "auto_dispose":
                self._host.linger()
            elif name == "patch_rate" and self._host.sync:
                self._host.sync.reschedule()
