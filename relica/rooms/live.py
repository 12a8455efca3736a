"""The server's side of one `Room`: its life from creation to disposal, and its listing."""

import asyncio
import enum
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Protocol

from relica.protocol.codes import ErrorCode
from relica.rooms.clock import Alarm
from relica.rooms.core import RoomCore
from relica.rooms.errors import MatchmakeError
from relica.rooms.inputs.channel import InputChannel
from relica.rooms.inputs.queue import InputRules
from relica.rooms.inputs.rewind import Rewind
from relica.rooms.metadata import Metadata
from relica.rooms.reservation import Reservation, Ticket
from relica.rooms.seats import Seats
from relica.rooms.transport import Context
from relica.schema import Schema
from relica.sim.exact import MAX_SAFE_INT

_ROOM_ID = re.compile(r"[A-Za-z0-9_-]+")
_UNREVEALING = {"clients": 0, "locked": False, "createdAt": datetime.fromtimestamp(0, UTC)}


class Stage(enum.Enum):
    """A room goes through these in order, and may skip from the first to the last."""

    CREATING = enum.auto()
    OPEN = enum.auto()
    CLOSING = enum.auto()
    DISPOSING = enum.auto()


class Registry(Protocol):
    """Whoever keeps the rooms of a process."""

    seat_count: int

    def room_changed(self, live: "LiveRoom") -> None:
        """Its listing may be different."""

    async def room_disposed(self, live: "LiveRoom") -> None:
        """Its last hook has ended."""


class LiveRoom:
    """Takes one room through its stages. It is the only code that changes the stage."""

    def __init__(self, core: RoomCore, metadata: Any, serial: int, registry: Registry) -> None:
        self.core = core
        self.seats = Seats(core, self._seats_changed)
        self.stage = Stage.CREATING
        self.serial = serial
        self.created_at = time.time()
        self.locked = False
        self.metadata = Metadata(metadata, core.services.clock, self.changed)
        self.created_with: dict[str, Any] | None = None
        """The options by which matchmaking files it."""
        self.creator: str | None = None
        """The account that asked for it, if its kind keeps that."""
        self.snapshot: Callable[[], bytes] | None = None
        """Gives the operator the JSON of a simulation that stands in place of a `state`."""
        self._registry = registry
        self._grace: Alarm | None = None
        self._next_stage: asyncio.Event | None = None

    @property
    def id(self) -> str:
        return self.core.room_id

    @property
    def name(self) -> str:
        return self.core.blueprint.name

    @property
    def equipment(self) -> Any:
        """What the room's kind gives it."""
        return self.core.blueprint.equipment

    # Life.

    async def create(self, options: dict[str, Any], filed_by: dict[str, Any]) -> None:
        self.created_with = filed_by or None
        try:
            await self.core.hooks.ask("__init__")
            if filed_by:
                self.core.room.metadata = {**(self.metadata.value or {}), **filed_by}
            await self.core.hooks.ask("on_create", options)
        except Exception as error:
            raise MatchmakeError.wrap(error, ErrorCode.UNHANDLED) from error

    def rename(self, room_id: str) -> None:
        if self.stage is not Stage.CREATING:
            raise RuntimeError("room_id can be set only in on_create")
        if not _ROOM_ID.fullmatch(room_id):
            raise ValueError("a room_id is made of letters, digits, - and _")
        self.core.room_id = room_id

    def set_state(self, state: object) -> None:
        if not isinstance(state, Schema):
            raise TypeError(f"a room's state must be a Schema, not {type(state).__name__}")
        if self.seats.has_welcomed_anyone and not self.core.sync:
            raise RuntimeError("set the state before a client has joined: in on_create")
        self.core.set_state(state)

    def define_input(self, rules: InputRules[Any], tick_rate: float | None) -> InputChannel:
        if self.stage is not Stage.CREATING or self.core.inputs:
            raise RuntimeError("call define_input once, in on_create")
        self.core.set_inputs(inputs := InputChannel(rules, self.core.timers, tick_rate))
        return inputs

    def allow_rewind(self, max_rewind_ms: float) -> Rewind:
        inputs = self.core.inputs
        if self.stage is not Stage.CREATING or inputs is None or inputs.rewind:
            raise RuntimeError("call allow_rewind_state once, in on_create, after define_input")
        return inputs.allow_rewind(max_rewind_ms)

    def open(self) -> None:
        self._enter(Stage.OPEN)
        self.linger()
        self._wake_waiters()

    def dispose(self) -> None:
        """For a room with no seats, or one that could not be opened."""
        self._end_grace()
        self._enter(Stage.DISPOSING)
        self.core.stop()
        self.metadata.close()
        self.core.services.lifecycles.start(self._dispose())

    def linger(self) -> None:
        """Keep an empty room for as long as a seat would be kept."""
        self._end_grace()
        if self.core.room.auto_dispose and not self.seats and self.stage is Stage.OPEN:
            services = self.core.services
            seconds = services.settings.seat_seconds
            self._grace = services.clock.call_later(seconds, self._dispose_if_empty)

    def close(self, code: int) -> None:
        """Send everyone away, then dispose."""
        if self.stage is Stage.CREATING:
            raise RuntimeError("a room cannot disconnect in on_create; raise an error instead")
        if self.stage is not Stage.OPEN:
            return
        self._enter(Stage.CLOSING)
        if self.core.sync:
            self.core.sync.flush()
        for seat in self.seats:
            seat.evict(code)
        self._dispose_if_empty()

    def close_once_answered(self, code: int) -> None:
        """Like `close`, at any stage, and after the handlers in progress have replied."""

        async def close() -> None:
            if self.stage is Stage.CREATING:
                await self.wait_until_open_or_gone()
            await self.core.hooks.drain()
            await asyncio.sleep(0)
            self.close(code)

        self.core.services.lifecycles.start(close())

    async def shut_down(self) -> None:
        if self.stage is Stage.OPEN:
            await self.core.hooks.tell("on_shutdown")
            self.close(self.core.blueprint.rules.shutdown_code)

    async def wait_until_open_or_gone(self) -> None:
        """For a room that is neither."""
        self._next_stage = self._next_stage or asyncio.Event()
        await self._next_stage.wait()

    def _enter(self, stage: Stage) -> None:
        self.stage = stage
        self.seats.is_open = stage is Stage.OPEN
        self.changed()

    def _seats_changed(self, growth: int) -> None:
        self._registry.seat_count += growth
        self._end_grace()
        self._dispose_if_empty()
        self.changed()

    def _dispose_if_empty(self) -> None:
        is_due = self.stage is Stage.OPEN and self.core.room.auto_dispose
        if (is_due or self.stage is Stage.CLOSING) and not self.seats:
            self.dispose()

    async def _dispose(self) -> None:
        try:
            await self.core.dispose()
        finally:
            await self._registry.room_disposed(self)
            self._wake_waiters()

    def _end_grace(self) -> None:
        if self._grace is not None:
            self._grace.cancel()
            self._grace = None

    def _wake_waiters(self) -> None:
        if waiting := self._next_stage:
            self._next_stage = None
            waiting.set()

    # Matchmaking.

    @property
    def is_joinable(self) -> bool:
        """Whether `join` and `joinOrCreate` may pick this room."""
        is_shut = self.locked or self.core.room.private or self.seats.is_full
        return self.stage is Stage.OPEN and not is_shut

    def set_locked(self, locked: bool) -> None:
        self.locked = locked
        self.changed()

    def changed(self) -> None:
        if self.stage is not Stage.CREATING:
            self._registry.room_changed(self)

    def reserve(self, ticket: Ticket, context: Context) -> Reservation:
        self.seats.reserve(ticket, context)
        return self._reservation(ticket.session_id)

    def find_session(self, token: str) -> Reservation:
        """Answer a `reconnect` request."""
        reservation = self._reservation(self.seats.session_of(token))
        self.linger()
        return reservation

    def _reservation(self, session_id: str) -> Reservation:
        listing = self.listing() | (_UNREVEALING if self.core.blueprint.rules.is_discreet else {})
        return Reservation(session_id, listing, self.core.services.public_address)

    def listing(self) -> dict[str, Any]:
        room = self.core.room
        unlimited = room.max_clients is None or room.max_clients > MAX_SAFE_INT
        return {
            "name": self.name,
            "roomId": self.id,
            "processId": self.core.services.process_id,
            "clients": len(self.seats),
            "maxClients": float("inf") if unlimited else room.max_clients,
            "locked": self.locked or self.seats.is_full,
            "private": room.private,
            "unlisted": room.unlisted,
            "createdAt": datetime.fromtimestamp(self.created_at, UTC),
        }

    def field(self, name: str) -> Any:
        sizes = len(self.seats), self.core.room.max_clients
        return field_of(name, *sizes, self.serial, self.metadata.value, self.created_with)


def field_of(
    name: str, clients: int, max_clients: int | None, serial: int, metadata: Any, created_with: Any
) -> Any:
    """The value that `filter_by`, `sort_by` and queries compare, for a room of any process."""
    if name == "clients":
        return clients
    if name in ("maxClients", "max_clients"):
        return max_clients
    if name in ("createdAt", "created_at"):
        return serial
    if isinstance(metadata, dict) and name in metadata:
        return metadata[name]
    return created_with.get(name) if created_with else None
