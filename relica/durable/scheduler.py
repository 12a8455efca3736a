"""The one scheduler that paces every room."""

import asyncio
import heapq
from collections import deque
from collections.abc import Callable, Sequence
from itertools import count, cycle

from relica._core.prefetch import prefetch
from relica.durable.clock import GameClock, Slicer
from relica.durable.outbox import Outbox, Urgency
from relica.durable.run import Phase, Run, Viewer
from relica.durable.stats import Stats
from relica.sim import TICKS_PER_SECOND, Event

BEAT_SECONDS = 1 / TICKS_PER_SECOND
STRIDE_TICKS = 200
"""The most that one call plays while a room catches up, unless the ticks are quiet."""

_ROOMS_PER_LOOK_AT_THE_CLOCK = 32
_NEIGHBOURS = 8
"""Rooms that are added together lie together in memory, so this many share a slot."""
_MAX_EVENTS_A_TURN = 2000
_MAX_UNPAID_EFFECTS = 40_000


class _Unpaid:
    """Catching up earns faster than the database can pay, so it must wait for the database."""

    def __init__(self) -> None:
        self._earnings: deque[tuple[Run, int, int]] = deque()
        self._effects = 0

    def add(self, run: Run, effects: int) -> None:
        if effects:
            self._earnings.append((run, run.commit_number, effects))
            self._effects += effects

    def too_many(self) -> bool:
        while self._earnings:
            run, commit_number, effects = self._earnings[0]
            if run.effects and run.commit_number == commit_number and run.phase is not Phase.GONE:
                break
            self._earnings.popleft()
            self._effects -= effects
        return self._effects > _MAX_UNPAID_EFFECTS


class Scheduler:
    """Watched rooms play every tick. The rest sit on a wheel of 20 slots that turns once a second.

    A room far behind the clock catches up beside them, and one with a long quiet spell is parked.
    """

    def __init__(
        self,
        clock: GameClock,
        outbox: Outbox,
        stats: Stats,
        on_fault: Callable[[Run, Exception], None],
        on_caught_up: Callable[[Run], None],
    ) -> None:
        self._clock = clock
        self._outbox = outbox
        self._stats = stats
        self._on_fault = on_fault
        self._on_caught_up = on_caught_up
        self._most_owed = clock.ticks_in(10)
        self._wheel: list[dict[Run, None]] = [{} for _ in range(TICKS_PER_SECOND)]
        self._slots = cycle([slot for slot in self._wheel for _ in range(_NEIGHBOURS)])
        self._parked: list[tuple[int, int, Run]] = []
        self._tie_breaks = count()
        self._behind: deque[Run] = deque()
        self._awaited: deque[Run] = deque()
        self._has_behind = asyncio.Event()
        self._has_watched = asyncio.Event()
        self.watched: dict[Run, None] = {}
        self.horizons: list[int] = []
        """Clock readings that no room plays past: one for each commit that is under way."""
        self.lease_ends: int | None = None

    def now(self) -> int:
        now = min([self._clock.now(), *self.horizons])
        return now if self.lease_ends is None else min(now, self.lease_ends)

    def halt(self) -> None:
        self.horizons.append(self.now())

    @property
    def catching_up(self) -> int:
        return len(self._behind)

    def add(self, run: Run) -> None:
        if run.viewer:
            run.busy_at = self.now()
            run.slot = self.watched
            self._has_watched.set()
        else:
            run.slot = next(self._slots)
        run.slot[run] = None

    def remove(self, run: Run) -> None:
        if run.slot is not None:
            del run.slot[run]
            run.slot = None

    def set_viewer(self, run: Run, viewer: Viewer | None) -> None:
        run.viewer = viewer
        if run.phase is not Phase.GONE:
            self.remove(run)
            self.add(run)

    def park(self, run: Run, quiet_ticks: int) -> None:
        self.remove(run)
        wakes_at = run.origin + run.sim.tick + quiet_ticks
        heapq.heappush(self._parked, (wakes_at, next(self._tie_breaks), run))

    def wake(self, run: Run) -> None:
        if run.slot is None and run.phase is not Phase.GONE:
            self.add(run)

    def catch_up(self, run: Run) -> None:
        run.enter(Phase.CATCHING_UP)
        self._behind.append(run)
        self._has_behind.set()
        if run.viewer or run.orders:
            self.hurry(run)

    def hurry(self, run: Run) -> None:
        """Someone is waiting for this room, so it catches up before the others."""
        if run.phase is Phase.CATCHING_UP:
            self._awaited.append(run)

    def sync(self, run: Run) -> None:
        """Bring a playing room to this very tick."""
        if not run.phase:
            self.wake(run)
            if run.viewer:
                self._play_watched(run, self.now())
            else:
                self._play_blocks([run], self.now())

    def _collect(self, run: Run, effects: Sequence[Event]) -> None:
        run.effects = [*run.effects, *effects] if run.effects else effects
        urgent = any(map(run.rules.game.is_urgent, effects))
        self._outbox.mark(run, Urgency.SOON if urgent else Urgency.ROUTINE)

    def _is_far_behind(self, run: Run, owed: int) -> bool:
        if owed - run.sim.quiet_ticks() <= self._most_owed:
            return False
        self.catch_up(run)
        return True

    def _play_blocks(self, runs: list[Run], now: int) -> None:
        most_owed = self._most_owed
        for run in runs:
            if run.phase or run.viewer:
                continue
            try:
                sim = run.sim
                tick = now - run.origin
                owed = tick - sim.tick
                if owed <= 0 or (owed > most_owed and self._is_far_behind(run, owed)):
                    continue
                if effects := sim.advance_unwatched(owed):
                    self._collect(run, effects)
                if tick >= run.checkpoint_tick:
                    self._outbox.mark(run, Urgency.ROUTINE)
            except Exception as error:
                self._on_fault(run, error)

    def _play_watched(self, run: Run, now: int) -> None:
        try:
            sim = run.sim
            owed = max(0, now - run.origin - sim.tick)
            if owed > self._most_owed and self._is_far_behind(run, owed):
                return
            events = sim.advance(owed)
            if effects := run.effects_among(events):
                self._collect(run, effects)
            if sim.tick >= run.checkpoint_tick:
                self._outbox.mark(run, Urgency.ROUTINE)
            again = run.viewer is not None and run.viewer.show(events)
            run.busy_at = now if again else now + 1 + sim.quiet_ticks()
        except Exception as error:
            self._on_fault(run, error)

    async def turn_wheel(self) -> None:
        monotonic, slicer = self._clock.monotonic, Slicer(self._clock)
        due = monotonic()
        last_played = [due] * len(self._wheel)
        for index, slot in cycle(enumerate(self._wheel)):
            # After a stall, one quick turn repays every room.
            due = max(due + BEAT_SECONDS, monotonic() - 1)
            await asyncio.sleep(due - monotonic())
            slicer.restart()
            while self._parked and self._parked[0][0] <= self.now():
                self.wake(heapq.heappop(self._parked)[2])
            runs, started = list(slot), monotonic()
            for start in range(0, len(runs), _ROOMS_PER_LOOK_AT_THE_CLOCK):
                prefetch(some := runs[start : start + _ROOMS_PER_LOOK_AT_THE_CLOCK])
                self._play_blocks(some, self.now())
                if slicer.spent():
                    await slicer.breathe()
            self._observe_lag(monotonic() - last_played[index] - 1, len(runs))
            last_played[index] = started

    async def step_watched(self) -> None:
        monotonic, slicer = self._clock.monotonic, Slicer(self._clock)
        due = monotonic()
        while True:
            if not self.watched:
                self._has_watched.clear()
                await self._has_watched.wait()
                due = monotonic()
            due = max(due + BEAT_SECONDS, monotonic())
            await asyncio.sleep(due - monotonic())
            slicer.restart()
            now = self.now()
            busy = [run for run in self.watched if run.busy_at <= now]
            for start in range(0, len(busy), _NEIGHBOURS):
                prefetch(some := busy[start : start + _NEIGHBOURS])
                for run in some:
                    if not run.phase:
                        self._play_watched(run, now)
                        if slicer.spent():
                            await slicer.breathe()
            self._observe_lag(monotonic() - due, len(self.watched))

    def _observe_lag(self, late_seconds: float, rooms: int) -> None:
        paused_seconds = (self._clock.now() - self.now()) / self._clock.ticks_per_second
        self._stats.tick_lag.observe(max(0, late_seconds) + paused_seconds, rooms)

    async def serve_behind(self) -> None:
        slicer, unpaid = Slicer(self._clock), _Unpaid()
        while True:
            queue = self._awaited or self._behind
            if not queue:
                unpaid = _Unpaid()
                self._has_behind.clear()
                await self._has_behind.wait()
                continue
            run = queue.popleft()
            if run.phase is Phase.CATCHING_UP:
                before = len(run.effects)
                self._repay(run, slicer)
                unpaid.add(run, len(run.effects) - before)
            if run.phase is Phase.CATCHING_UP:
                queue.append(run)
            while unpaid.too_many():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            await slicer.breathe()

    def _repay(self, run: Run, slicer: Slicer) -> None:
        try:
            sim, events = run.sim, []
            advance = sim.advance if run.viewer else sim.advance_unwatched
            owed = self.now() - run.origin - sim.tick
            while owed > 0:
                stride = min(owed, STRIDE_TICKS + sim.quiet_ticks())
                events += advance(stride)
                owed -= stride
                if slicer.spent() or len(events) >= _MAX_EVENTS_A_TURN:
                    break
            if effects := run.effects_among(events):
                self._collect(run, effects)
            if run.viewer:
                run.viewer.show(events)
        except Exception as error:
            self._on_fault(run, error)
            return
        if owed <= 0:
            run.busy_at = self.now()
            run.enter(Phase.PLAYING)
            self._on_caught_up(run)
        if run.orders:
            self._outbox.mark(run, Urgency.NOW)
        elif run.effects or run.notes or run.next_rules:
            self._outbox.mark(run, Urgency.SOON)
