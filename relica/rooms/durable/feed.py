"""Sends a running simulation's events and frames to those who watch it."""

import asyncio
from collections.abc import Sequence

from relica._core.delta import DeltaEncoder
from relica.durable.keeper import Keeper
from relica.durable.run import Ending, Phase, Run
from relica.protocol.codes import CloseCode, ErrorCode
from relica.protocol.frames import data_frame
from relica.rooms.client import Client
from relica.rooms.host import Stage
from relica.rooms.room import Room
from relica.rooms.transport import Packet
from relica.sim import Event

FRAME_SECONDS = 0.1
KEYFRAME_SECONDS = 10

_CLOSE_CODES = {
    Ending.FINISHED: CloseCode.CONSENTED,
    Ending.MOVED: CloseCode.MAY_TRY_RECONNECT,
    Ending.SET_ASIDE: CloseCode.WITH_ERROR,
}


class Feed:
    def __init__(self, room: Room, keeper: Keeper, run: Run) -> None:
        self._room = room
        self._scheduler = keeper.scheduler
        self._monotonic = keeper.clock.monotonic
        self._run = run
        self._audience: list[Client] = []
        self._encoder = DeltaEncoder()
        self._encoder.encode(run.sim.view())
        self._shown_seq = run.sim.seq
        self._shown_tick = run.sim.tick
        self._next_frame_at = 0.0
        self._keyframe_due = False
        room.clock.set_interval(self._ask_for_keyframe, KEYFRAME_SECONDS * 1000)
        self._scheduler.set_viewer(run, self)

    def add(self, client: Client) -> None:
        """A client hears nothing before its first keyframe."""
        self._scheduler.sync(self._run)
        self._audience.append(client)
        if len(self._audience) > 2 * len(self._room.clients):
            self._forget_leavers()
        keyframe = [self._shown_tick, True, self._encoder.keyframe(), []]
        client._deliver(Packet(data_frame("frame", keyframe)))

    def show(self, events: Sequence[Event]) -> bool:
        if events and events[0][2] <= self._shown_seq:  # A reloaded room plays some ticks again.
            events = [event for event in events if event[2] > self._shown_seq]
        now = self._monotonic()
        too_soon = now < self._next_frame_at or self._run.phase is Phase.CATCHING_UP
        frame = None if too_soon else self._next_frame(now)
        if events:
            self._send(Packet(data_frame("events", events), followed=frame is not None))
            self._shown_seq = events[-1][2]
        if frame:
            self._send(frame)
        return too_soon

    def _next_frame(self, now: float) -> Packet | None:
        sim = self._run.sim
        self._shown_tick = sim.tick
        rows, removed = self._encoder.encode(sim.view())
        is_keyframe, self._keyframe_due = self._keyframe_due, False
        if is_keyframe:
            rows, removed = self._encoder.keyframe(), []
        elif not (rows or removed):
            return None
        self._next_frame_at = now + FRAME_SECONDS
        return Packet(data_frame("frame", [sim.tick, is_keyframe, rows, removed]))

    def _send(self, packet: Packet) -> None:
        for client in self._audience:
            client._deliver(packet)

    def end(self, ending: Ending) -> None:
        self._room._host.spawn(self._send_away(ending))

    def close(self) -> None:
        if self._run.viewer is self:
            self._scheduler.set_viewer(self._run, None)

    def _ask_for_keyframe(self) -> None:
        self._forget_leavers()
        self._keyframe_due = True
        self._run.busy_at = self._scheduler.now()

    def _forget_leavers(self) -> None:
        present = self._room.clients
        self._audience = [client for client in self._audience if client in present]

    async def _send_away(self, ending: Ending) -> None:
        host = self._room._host
        if host.stage is Stage.CREATING:
            await host.matchmaker.directory.wait_for_change(host.room_id)
        await host.hooks.drain()  # The command that ended the room is answered first.
        await asyncio.sleep(0)
        if ending is Ending.SET_ASIDE:
            text = "room_set_aside: the room failed and was set aside; its players are free"
            for client in self._room.clients:
                client.error(ErrorCode.APPLICATION_ERROR, text)
        host.close(_CLOSE_CODES[ending])
