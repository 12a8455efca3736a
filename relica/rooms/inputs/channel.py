"""A room's side of the input channel: its handshake, its clients' queues, and timed patches."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Any, Generic

from relica.protocol.frames import patch_frame
from relica.protocol.inputs import input_sections, timed_frame
from relica.protocol.primitives import decode_num
from relica.rooms.client import Client
from relica.rooms.inputs.form import Input
from relica.rooms.inputs.queue import ClientInputs, InputQueue, InputRules
from relica.rooms.inputs.rewind import Rewind
from relica.rooms.timers import RoomTimers
from relica.rooms.transport import Packet
from relica.schema.reflection import type_table

_NO_CHANGE = patch_frame(b"")
_NO_STATE = b"\x00"


class Inputs(Generic[Input]):
    """What `define_input` gives: the inputs of each of a room's clients."""

    def __init__(
        self, rules: InputRules[Input], timers: RoomTimers, tick_rate: float | None
    ) -> None:
        if tick_rate is not None and not 0 < tick_rate < inf:
            raise ValueError(f"tick_rate must be finite and above 0, not {tick_rate}")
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
        description = _first_half(type_table(self._rules.form.cls).double_tail)
        rates = self.tick_rate, patch_rate, self._timers.sub_steps
        sections = input_sections(description, self.rewind is not None, *rates)
        return _first_half(state_tail or _NO_STATE) + sections

    # What happens to a client.

    def connect(self, session_id: str) -> None:
        if session_id not in self._queues:
            self._queues[session_id] = InputQueue(session_id, self._rules)
        self._queues[session_id].connect()

    def send_times_to(self, session_id: str) -> None:
        """For 0.18 alone: older clients ignore a frame that says its time."""
        self._queues[session_id].reads_timed_frames = True

    def receive(self, session_id: str, frame: bytes) -> None:
        self._queues[session_id].receive(frame)

    def forget(self, session_id: str) -> None:
        self._queues.pop(session_id, None)

    def send_timed(self, packets: Mapping[Client, Packet | None]) -> None:
        now = self._room_time = max(self._room_time, round(self._timers.simulated_time))
        for client, packet in packets.items():
            queue = self._queues[client.session_id]
            if queue.reads_timed_frames:
                frame = packet.data if packet else _NO_CHANGE
                client.deliver(Packet(timed_frame(frame, now, queue.acknowledged)))
            elif packet:
                client.deliver(packet)
        if self.rewind:
            self.rewind.record(now)

    def _times_of(self, session_id: str) -> tuple[float, float] | None:
        queue = self._queues.get(session_id)
        if queue is None or not queue.is_stamped:
            return None
        return queue.render_time, queue.reckon_time


def _first_half(tail: bytes) -> bytes:
    """The classes that 0.18 reads, with their length."""
    size, start = decode_num(tail, 0)
    return tail[: start + int(size)]
