"""The one scheduler that paces every room in memory."""

import asyncio
import heapq
from collections import deque
from collections.abc import Sequence
from itertools import count, cycle
from typing import Protocol

from relica.durable.clock import SLICE_SECONDS, GameClock, Slicer
from relica.durable.commit_queue import CommitQueue
from relica.durable.phases import Ending, Phase
from relica.durable.state import RoomState
from relica.durable.stats import Stats
from relica.sim import TICKS_PER_SECOND, Event

BEAT_SECONDS = 1 / TICKS_PER_SECOND

_AWAITED_SHARE = 3
"""Rooms that someone waits for get this many times the time that all get in turn."""


class Viewer(Protocol):
    """Shows one room to its watchers."""

    is_live: bool
    """Whether it wants every event, and not only effects."""

    @property
    def watchers(self) -> int: ...

    def show(self, events: Sequence[Event], now: int) -> int:
        """The room may have changed. Gives how many ticks may pass before it is called again."""

    def end(self, ending: Ending) -> None: ...


class Scheduler:
    """Watched rooms play every tick. The rest sit on a wheel of 20 slots that turns once a second.

    No turn is longer than a slice and one tick. A room that needs more catches up in a backlog.
    """

    def __init__(self, clock: GameClock, queue: CommitQueue, stats: Stats) -> None:
        self._clock = clock
        self._queue = queue
        self._stats = stats
        self._wheel: list[dict[RoomState, None]] = [{} for _ in range(TICKS_PER_SECOND)]
        self._next_slot = cycle(self._wheel)
        self._slots: dict[RoomState, dict[RoomState, None]] = {}
        self._viewers: dict[RoomState, Viewer] = {}
        self._busy_at: dict[RoomState, int] = {}
        self._has_watched = asyncio.Event()
        self.backlog = Backlog()
        self.horizons: list[int] = []
        """Clock readings that no room plays past: one for each commit that is under way."""
        self.lease_ends: int | None = None

    def now(self) -> int:
        now = min(self._clock.now(), *self.horizons) if self.horizons else self._clock.now()
        return now if self.lease_ends is None else min(now, self.lease_ends)

    def halt(self) -> None:
        self.horizons.append(self.now())

    @property
    def watched(self) -> int:
        return len(self._viewers)

    @property
    def watchers(self) -> int:
        return sum(viewer.watchers for viewer in self._viewers.values())

    def add(self, room: RoomState) -> None:
        slot = self._slots[room] = next(self._next_slot)
        slot[room] = None
        self.review(room, self.now())

    def remove(self, room: RoomState) -> None:
        del self._slots.pop(room)[room]
        self.backlog.discard(room)
        self._queue.forget(room)
        self._busy_at.pop(room, None)
        if (viewer := self._viewers.pop(room, None)) and room.ending:
            viewer.end(room.ending)

    def viewer_of(self, room: RoomState) -> Viewer | None:
        return self._viewers.get(room)

    def set_viewer(self, room: RoomState, viewer: Viewer | None) -> None:
        room.bedtime.set_watched(viewer is not None, now := self.now())
        if viewer and room in self._slots:
            self._viewers[room], self._busy_at[room] = viewer, now
            self._has_watched.set()
        elif self._viewers.pop(room, None):
            del self._busy_at[room]

    def show_soon(self, room: RoomState) -> None:
        if room in self._busy_at:
            self._busy_at[room] = self.now()

    def sync(self, room: RoomState, news: Sequence[Event] = ()) -> None:
        """Give a room a turn at once. `news` is what its commands have just done."""
        now = self.now()
        # A slow room's ticks are played in the backlog alone, however many ask for it.
        if news or not self.backlog.is_slow(room):
            self._play(room, now, self._clock.stopwatch() + SLICE_SECONDS, news)
        self.review(room, now)

    def review(self, room: RoomState, now: int) -> None:
        """Line a room up for whatever it wants next."""
        if urgency := room.urgency(now):
            self._queue.mark(room, urgency)
        if room.wants_to_play(now):
            # The log tells of an endless tick at its pause, which must not wait for all the others.
            awaited = room.waiting.has_players or room in self._viewers or room.has_overrun
            self.backlog.add(room, awaited, room.ticks_behind(now))
        else:
            self.backlog.discard(room)

    def _play(self, room: RoomState, now: int, until: float, news: Sequence[Event]) -> None:
        viewer = self._viewers.get(room)
        events = room.play(now, viewer is not None and viewer.is_live, until)
        if viewer is None or not (news or room.phase in (Phase.PLAYING, Phase.PAUSED)):
            return
        if news or events or now >= self._busy_at[room] or room.fault or room.ticks_behind(now) > 0:
            self._busy_at[room] = now + viewer.show([*news, *events] if news else events, now)

    async def _take_turns(self, rooms: list[RoomState], slicer: Slicer) -> None:
        slicer.restart()
        now, backlog = self.now(), self.backlog
        for room in rooms:
            if room not in backlog:
                self._play(room, now, slicer.ends + SLICE_SECONDS, ())
                self.review(room, now)
                if slicer.spent():
                    await slicer.breathe()

    async def turn_wheel(self) -> None:
        monotonic, slicer = self._clock.monotonic, Slicer(self._clock)
        due = monotonic()
        last_played = [due] * len(self._wheel)
        for index, slot in cycle(enumerate(self._wheel)):
            # After a stall, one quick turn repays every room.
            due = max(due + BEAT_SECONDS, monotonic() - 1)
            await asyncio.sleep(due - monotonic())
            started, rooms = monotonic(), [room for room in slot if room not in self._viewers]
            await self._take_turns(rooms, slicer)
            self._observe_lag(monotonic() - last_played[index] - 1, len(rooms))
            last_played[index] = started

    async def step_watched(self) -> None:
        monotonic, slicer = self._clock.monotonic, Slicer(self._clock)
        due = monotonic()
        while True:
            if not self._viewers:
                self._has_watched.clear()
                await self._has_watched.wait()
                due = monotonic()
            due = max(due + BEAT_SECONDS, monotonic())
            await asyncio.sleep(due - monotonic())
            now = self.now()
            busy = [room for room, busy_at in self._busy_at.items() if busy_at <= now]
            await self._take_turns(busy, slicer)
            self._observe_lag(monotonic() - due, len(self._viewers))

    async def serve_backlog(self) -> None:
        slicer, stopwatch = Slicer(self._clock, is_upkeep=True), self._clock.stopwatch
        while True:
            if (room := self.backlog.take()) is None:
                await self.backlog.has_rooms.wait()
                slicer.restart()
                continue
            now, tick, started = self.now(), room.tick, stopwatch()
            self._play(room, now, slicer.ends, ())
            self.backlog.charge(room, stopwatch() - started, room.tick - tick)
            self.review(room, now)
            await slicer.breathe()

    def _observe_lag(self, late_seconds: float, rooms: int) -> None:
        paused_seconds = (self._clock.now() - self.now()) / self._clock.ticks_per_second
        self._stats.tick_lag.observe(max(0, late_seconds) + paused_seconds, rooms)


class Backlog:
    """The rooms that one turn did not bring up to the clock, and whose turn is next.

    Of the awaited rooms, the one with least work left goes first, so most waits are short.
    """

    def __init__(self) -> None:
        self.has_rooms = asyncio.Event()
        self._is_awaited: dict[RoomState, bool] = {}
        self._seconds_a_tick: dict[RoomState, float] = {}
        self._everyone: deque[RoomState] = deque()
        self._in_line: set[RoomState] = set()
        self._awaited: list[tuple[float, int, RoomState]] = []
        self._numbers = count()
        self._owed_to_awaited_seconds = 0.0
        self._took_awaited = False

    def __len__(self) -> int:
        return len(self._is_awaited)

    def __contains__(self, room: RoomState) -> bool:
        return room in self._is_awaited

    def is_slow(self, room: RoomState) -> bool:
        return self._seconds_a_tick.get(room, 0) > SLICE_SECONDS and room in self._is_awaited

    def add(self, room: RoomState, awaited: bool, ticks_behind: int) -> None:
        if room not in self._in_line:
            self._in_line.add(room)
            self._everyone.append(room)
        if awaited and not self._is_awaited.get(room):
            seconds_left = ticks_behind * self._seconds_a_tick.get(room, 0)
            heapq.heappush(self._awaited, (seconds_left, next(self._numbers), room))
        self._is_awaited[room] = awaited
        self.has_rooms.set()

    def discard(self, room: RoomState) -> None:
        self._is_awaited.pop(room, None)
        self._seconds_a_tick.pop(room, None)

    def take(self) -> RoomState | None:
        while self._awaited and self._owed_to_awaited_seconds > 0:
            room = heapq.heappop(self._awaited)[2]
            if self._is_awaited.get(room):
                del self._is_awaited[room]
                self._took_awaited = True
                return room
        self._took_awaited = False
        while self._everyone:
            self._in_line.remove(room := self._everyone.popleft())
            if room in self._is_awaited:
                if not self._is_awaited[room]:  # Otherwise it keeps its place among the awaited.
                    del self._is_awaited[room]
                return room
        self._awaited.clear()
        self.has_rooms.clear()
        return None

    def charge(self, room: RoomState, seconds: float, ticks: int) -> None:
        """What the turn of the room last taken cost."""
        self._seconds_a_tick[room] = seconds / max(ticks, 1)
        if self._took_awaited:
            self._owed_to_awaited_seconds -= seconds
        else:
            self._owed_to_awaited_seconds = _AWAITED_SHARE * max(seconds, SLICE_SECONDS)
