"""Sends a room's state: whole to a client that joins, then as patches. Idle, it has no timer."""

from collections.abc import Callable, Mapping

from relica.protocol.frames import patch_frame, state_frame
from relica.rooms.blueprint import RoomAttributes
from relica.rooms.client import Client
from relica.rooms.clock import Alarm, Clock
from relica.rooms.copies import Copies
from relica.rooms.hooks import Hooks
from relica.rooms.transport import Packet
from relica.schema import Schema, StateView
from relica.schema.encoder import StateEncoder


class StateSync:
    """Keeps one room's clients in step with its `state`."""

    def __init__(self, room: RoomAttributes, state: Schema, hooks: Hooks, clock: Clock) -> None:
        self.send_timed: Callable[[Mapping[Client, Packet | None]], None] | None = None
        """If set, it sends all state, and patches go on while nothing changes, as None."""
        self._room = room
        self._hooks = hooks
        self._clock = clock
        self._views: dict[Client, StateView | None] = {}
        self._after_patch: list[Callable[[], None]] = []
        self._alarm: Alarm | None = None
        self._patched_at = clock.time()
        self._due = False
        self._encoder = StateEncoder(state, self._changed)
        self._copies = Copies(self._encoder)

    @property
    def needs_0_18(self) -> str | None:
        return self._encoder.needs_0_18

    def handshake(self, legacy: bool) -> bytes:
        return self._encoder.handshake(legacy)

    def replace(self, state: Schema) -> None:
        self._encoder.replace(state)

    def add(self, client: Client, reconnecting: bool) -> None:
        # A full state is as of the last patch, and must show what on_join did.
        self._send_patches()
        state = self._copies.whole_state(client, reconnecting, in_step=client in self._views)
        packet = Packet(state_frame(state))
        self._views[client] = self._copies.views[client]
        if self.send_timed:
            self.send_timed({client: packet})
            self._changed()
        else:
            client.deliver(packet)

    def remove(self, client: Client, received_until: float) -> None:
        """Its socket has gone, having delivered all that it was given before that time."""
        if client in self._views:
            del self._views[client]
            self._copies.confirm(client, received_until)

    def forget(self, client: Client) -> None:
        self._copies.forget(client)

    def change_view(self, client: Client) -> None:
        if client in self._views and self._views[client] is not self._copies.view_of(client):
            self.add(client, reconnecting=False)

    def after_next_patch(self, send: Callable[[], None]) -> None:
        self._after_patch.append(send)
        self._changed()

    def patch(self) -> None:
        self._hooks.fire("on_before_patch", self._room.on_before_patch, self._room.state)
        self._due = bool(self.send_timed and self._views)
        self._patched_at = self._clock.time()
        self.reschedule()
        self._hooks.fire("patch", self._send_patches)
        waiting, self._after_patch = self._after_patch, []
        for send in waiting:
            send()

    def flush(self) -> None:
        """Send now what is waiting for the next patch, if anything is."""
        if self._due:
            self.patch()

    def reschedule(self) -> None:
        if self._alarm is not None:
            self._alarm.cancel()
            self._alarm = None
        clock, rate_ms = self._clock, self._room.patch_rate
        if self._due and rate_ms:
            seconds = max(self._patched_at + rate_ms / 1000 - clock.time(), 0)
            self._alarm = clock.call_later(seconds, self.patch)

    def close(self) -> None:
        self._due = False
        self.reschedule()
        self._encoder.close()

    def _changed(self) -> None:
        if not self._due:
            self._due = True
            self.reschedule()

    def _send_patches(self) -> None:
        patches = self._encoder.patches(self._copies.views.values())
        if not (patches or self.send_timed):
            return
        by_content = {patch: Packet(patch_frame(patch)) for patch in {*patches.values()}}
        packets = {view: by_content[patch] for view, patch in patches.items()}
        if self.send_timed:
            self.send_timed({client: packets.get(view) for client, view in self._views.items()})
            return
        for client, view in self._views.items():
            if packet := packets.get(view):
                client.deliver(packet)
