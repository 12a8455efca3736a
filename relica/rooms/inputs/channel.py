"""A room's side of the input channel: its handshake, its clients' queues, and timed patches."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Generic

from relica.protocol.frames import patch_frame
from relica.protocol.inputs import input_options, timed_frame
from relica.protocol.primitives import decode_num
from relica.rooms.client import Client
from relica.rooms.inputs.form import Input
from relica.rooms.inputs.queue import ClientInputs, InputQueue, InputRules
from relica.rooms.inputs.rewind import Rewind
from relica.rooms.timers import RoomTimers
from relica.rooms.transport import Packet
from relica.schema.handshake import input_sections
from relica.schema.reflection import type_table

_NO_CHANGE = patch_frame(b"")
_NO_STATE = b"\x00"


class Inputs(Generic[Input]):
    """What `define_input` gives: the inputs of each of a room's clients."""

    def __init__(
        self, rules: InputRules[Input], timers: RoomTimers, tick_rate: float | None
    ) -> None:
        self._rules = rules
        self._timers = timers
        self._tick_rate = tick_rate
        self._queues: dict[str, InputQueue[Input]] = {}

    def get(self, session_id: str) -> ClientInputs[Input]:
        """From `on_join` to `on_leave`. Any other id has no inputs, not even idle ones."""
        queue = self._queues.get(session_id)
        return (
            ClientInputs(session_id, replace(self._rules, idle=False)) if queue is None else queue
        )

    @property
    def tick_rate(self) -> float | None:
        """The steps a second that clients are told to predict with."""
        return self._tick_rate or self._timers.tick_rate


class InputChannel(Inputs[Any]):
    """A room's inputs, with the controls that are not the game's."""

    rewind: Rewind | None = None
    _room_time = 0

    def allow_rewind(self, max_rewind_ms: float) -> Rewind:
        self.rewind = Rewind(max_rewind_ms, self._rules.now, self._times_of)
        return self.rewind

    def handshake(self, state_tail: bytes, patch_rate: float | None) -> bytes:
        """The tail of JOIN_ROOM, with the sections that 0.18 reads after the state's classes."""
        _, description, _ = _split(type_table(self._rules.form.cls).double_tail)
        options = input_options(
            self.rewind is not None, self.tick_rate, patch_rate, self._timers.sub_steps
        )
        length, classes, rest = _split(state_tail or _NO_STATE)
        return length + classes + input_sections(description, *options) + rest

    # What happens to a client.

    def connect(self, session_id: str, is_legacy: bool) -> None:
        if session_id not in self._queues:
            self._queues[session_id] = InputQueue(session_id, self._rules)
        self._queues[session_id].connect(is_legacy)

    def receive(self, session_id: str, frame: bytes) -> None:
        self._queues[session_id].receive(frame)

    def forget(self, session_id: str) -> None:
        self._queues.pop(session_id, None)

    def send_timed(self, packets: Mapping[Client, Packet | None]) -> None:
        """Until a client sends an input it may be a 0.17, which ignores timed frames.

        So it gets a plain frame, and the time in an empty patch of its own.
        """
        now = self._room_time = max(self._room_time, round(self._timers.simulated_time))
        time_alone = Packet(timed_frame(_NO_CHANGE, now, 0))
        for client, packet in tuple(packets.items()):
            queue = self._queues[client.session_id]
            if queue.has_sent_any:
                frame = packet.data if packet else _NO_CHANGE
                client.deliver(Packet(timed_frame(frame, now, queue.acknowledged)))
                continue
            # A patch's changes are filed under the last time heard. Nothing precedes a whole state.
            is_patch = packet is None or packet.data[0] == _NO_CHANGE[0]
            for one in (time_alone, packet) if is_patch else (packet, time_alone):
                if one is not None and not (queue.is_legacy and one is time_alone):
                    client.deliver(one)
        if self.rewind:
            self.rewind.record(now)

    def _times_of(self, session_id: str) -> tuple[float, float] | None:
        queue = self._queues.get(session_id)
        if queue is None or not queue.is_stamped:
            return None
        return queue.render_time, queue.reckon_time


def _split(tail: bytes) -> tuple[bytes, bytes, bytes]:
    """Its first length, the classes that 0.18 reads, and the rest."""
    size, start = decode_num(tail, 0)
    return tail[:start], tail[start : start + int(size)], tail[start + int(size) :]
