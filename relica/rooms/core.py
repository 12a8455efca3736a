"""What a room's seats share: the game's code, and the clients and state that it talks to."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from relica._core.sending import deliver
from relica.protocol.frames import MessageType, join_frame
from relica.rooms.blueprint import Blueprint, RoomAttributes
from relica.rooms.client import Client, Clients
from relica.rooms.hooks import Hooks
from relica.rooms.inputs.channel import InputChannel
from relica.rooms.messages import WILDCARD, Handler, Route
from relica.rooms.presence import RoomPresence
from relica.rooms.services import RoomServices
from relica.rooms.sync import StateSync
from relica.rooms.timers import RoomTimers
from relica.schema import Schema


class RoomCore:
    """Runs one room's hooks, handlers and timers, and sends its messages and patches."""

    def __init__(
        self, room: RoomAttributes, room_id: str, blueprint: Blueprint, services: RoomServices
    ) -> None:
        self.room = room
        self.room_id = room_id
        self.blueprint = blueprint
        self.services = services
        self.hooks = Hooks(room, services.clock, services.settings.hook_seconds, services.errors)
        self.connected: dict[str, Client] = {}
        self.clients = Clients(self.connected)
        self.sync: StateSync | None = None
        self.inputs: InputChannel | None = None
        self.on_acknowledged: Callable[[Client], None] | None = None
        """Called once a client has its state and held messages, at a join or a reconnection."""
        self._handlers = blueprint.handlers
        self._started_at = services.clock.time()
        self._timers: RoomTimers | None = None
        self._presence: RoomPresence | None = None
        self._is_disposed = False

    @property
    def timers(self) -> RoomTimers:
        if self._timers is None:
            self._timers = RoomTimers(self.services.clock, self.hooks, self._started_at)
            if self._is_disposed:
                self._timers.stop()
        return self._timers

    @property
    def presence(self) -> RoomPresence:
        if self._presence is None:
            self._presence = RoomPresence(self.services.topics, self.hooks)
            if self._is_disposed:
                self._presence.close()
        return self._presence

    def set_state(self, state: Schema) -> None:
        if self.sync:
            self.sync.replace(state)
        elif not self._is_disposed:
            self.sync = StateSync(self.room, state, self.hooks, self.services.clock)
            self.set_inputs(self.inputs)

    def set_inputs(self, inputs: InputChannel | None) -> None:
        self.inputs = inputs
        if self.sync and inputs:
            self.sync.send_timed = inputs.send_timed

    def join_frames(
        self, token: str, legacy: bool, has_classes: bool
    ) -> tuple[bytes, bytes | None]:
        """JOIN_ROOM for any client, and the one for 0.18 if the room has inputs."""
        sync, inputs = self.sync, self.inputs
        join = partial(join_frame, token, "schema" if sync else "none")
        tail = sync.handshake(legacy) if sync and not has_classes else b""
        if inputs is None or legacy:
            return join(tail), None
        return join(tail), join(inputs.handshake(tail, self.room.patch_rate))

    def send(self, frame: bytes, receivers: Iterable[Client], after_next_patch: bool) -> None:
        if after_next_patch and self.sync:
            self.sync.after_next_patch(partial(deliver, frame, tuple(receivers)))
        else:
            deliver(frame, receivers)

    def find_handler(self, message_type: MessageType, binary: bool) -> Handler | None:
        handlers: dict[Any, Handler] = self._handlers
        return (
            handlers.get((message_type, binary))
            or handlers.get((WILDCARD, binary))
            or handlers.get((WILDCARD, False))
        )

    def add_handler(self, route: Route, handler: Handler) -> None:
        self._handlers = {**self._handlers, route: handler}  # The first is the whole type's.

    def remove_handler(self, route: Route, handler: Handler) -> None:
        if self._handlers.get(route) is handler:
            del self._handlers[route]

    def stop(self) -> None:
        """No timer or subscriber is called from now on."""
        self._is_disposed = True
        if self._timers:
            self._timers.stop()
        if self._presence:
            self._presence.close()

    async def dispose(self) -> None:
        await self.hooks.tell("on_dispose")
        if self.sync:
            self.sync.close()
            self.sync = None
        await self.hooks.drain()
