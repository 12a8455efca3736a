"""All the time that durable rooms see comes through here."""

import asyncio
import time
from collections.abc import Callable
from math import floor

from relica.sim import TICKS_PER_SECOND

SLICE_SECONDS = 0.001
_SLOW_SECONDS = 0.01
_SPARE_TURNS = 8
_MOST_YIELDED_SECONDS = 0.005


class GameClock:
    """One tick count for all rooms, paced by the monotonic clock.

    The wall clock only dates what is saved, so that a room knows how long it was away or asleep.
    """

    def __init__(
        self,
        speed: float = 1,
        wall: Callable[[], float] = time.time,
        monotonic: Callable[[], float] = time.monotonic,
        stopwatch: Callable[[], float] = time.perf_counter,
        pace: Callable[[], float] | None = None,
        processor_time: Callable[[], float] = time.thread_time,
    ) -> None:
        self._pace = pace or monotonic
        self.ticks_per_second = TICKS_PER_SECOND * speed
        self.ms_per_tick = 1000 / self.ticks_per_second
        self.monotonic = monotonic
        self.stopwatch = stopwatch
        self.processor_time = processor_time
        self._wall = wall
        self._skipped_seconds = 0.0
        # Ticks fall on the same instants in every process, so restarts add no drift.
        self._zero = self._pace() - wall() % (1 / self.ticks_per_second)

    @classmethod
    def frozen(cls, speed: float) -> "GameClock":
        """Game time passes only in `skip`. It stands mid-tick, clear of any rounding."""
        instant = int(time.time()) + 0.4 / (TICKS_PER_SECOND * speed)
        return cls(speed, wall=lambda: instant, pace=lambda: 0)

    def _exact_now(self) -> float:
        return (self._pace() + self._skipped_seconds - self._zero) * self.ticks_per_second

    def now(self) -> int:
        return int(self._exact_now())

    def ticks_in(self, seconds: float) -> int:
        return max(1, round(seconds * self.ticks_per_second))

    def wall_ms(self) -> int:
        return round((self._wall() + self._skipped_seconds) * 1000)

    def wall_ms_at_zero(self) -> float:
        return (self._wall() + self._skipped_seconds) * 1000 - self._exact_now() * self.ms_per_tick

    def tick_at(self, wall_ms: int) -> int:
        return round((wall_ms - self.wall_ms_at_zero()) / self.ms_per_tick)

    def now_at(self, wall_ms: int) -> int:
        """What `now` gave at that time, which need not be a tick's own."""
        return floor((wall_ms - self.wall_ms_at_zero()) / self.ms_per_tick)

    def skip(self, seconds: float) -> None:
        self._skipped_seconds += seconds


class Slicer:
    """Cuts long work into slices, between which sockets are served.

    Upkeep leaves several turns of the loop between its slices.
    """

    def __init__(self, clock: GameClock, *, is_upkeep: bool = False) -> None:
        self._stopwatch, self._monotonic = clock.stopwatch, clock.monotonic
        self._spare_turns = _SPARE_TURNS * is_upkeep
        self.restart()

    def restart(self) -> None:
        self.ends = self._stopwatch() + SLICE_SECONDS

    def spent(self) -> bool:
        return self._stopwatch() >= self.ends

    async def breathe(self) -> None:
        overrun = self._stopwatch() - self.ends
        if overrun < 0:
            return
        # A request takes many turns of the loop, and must not wait out a slice in each.
        await asyncio.sleep(overrun / 4 if overrun > _SLOW_SECONDS else 0)
        until = self._monotonic() + _MOST_YIELDED_SECONDS
        for _ in range(self._spare_turns):
            if self._monotonic() < until:
                await asyncio.sleep(0)
        self.restart()
