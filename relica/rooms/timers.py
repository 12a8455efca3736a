"""`room.clock`: timers that end with their room. Times are milliseconds, as in Colyseus."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from relica.rooms.clock import Alarm, Clock
from relica.rooms.hooks import Hooks

_MAX_CATCH_UP_STEPS = 5
_SHORTEST_INTERVAL_MS = 1


class Timer:
    """A timeout or an interval."""

    __slots__ = (
        "_beat",
        "_callback",
        "_called_ms",
        "_clock",
        "_counted_ms",
        "_paused",
        "_period_ms",
        "_repeats",
    )

    def __init__(
        self, clock: "RoomClock", callback: Callable[..., object], ms: float, repeats: bool
    ) -> None:
        self._clock = clock
        self._callback = callback
        self._period_ms = max(ms, _SHORTEST_INTERVAL_MS if repeats else 0)
        self._repeats = repeats
        self._beat: _Beat | None = None
        self._counted_ms = 0.0
        self._paused = False
        self._called_ms: float | None = None
        """Set if the callback is given the time since its last call."""

    @property
    def active(self) -> bool:
        return self in self._clock._timers

    @property
    def paused(self) -> bool:
        return self._paused

    @property
    def elapsed_time(self) -> float:
        """Milliseconds counted towards the next call."""
        if self._beat is None:
            return self._counted_ms
        return self._clock._source.time() * 1000 - self._beat.counting_since_ms

    def clear(self) -> None:
        self._clock._timers.pop(self, None)
        self._count_from(self.elapsed_time)

    def pause(self) -> None:
        self._paused = True
        self._count_from(self.elapsed_time)

    def resume(self) -> None:
        self._paused = False
        self._count_from(self.elapsed_time)

    def reset(self) -> None:
        """Count from zero again."""
        self._count_from(0)

    def _count_from(self, counted_ms: float) -> None:
        self._counted_ms = counted_ms
        if self._beat is not None:
            self._beat.remove(self)
        if self.active and not self._paused:
            source = self._clock._source
            _Beat.find(source, self._period_ms, source.time() * 1000 - counted_ms).add(self)


class _Beat:
    """The timers, of any room, that have one period and are due in the same millisecond.

    An alarm of the event loop costs more than a small game's tick, so they share one.
    """

    __slots__ = ("_alarm", "_key", "_period_ms", "_source", "_timers", "counting_since_ms")

    def __init__(self, source: Clock, period_ms: float, counting_since_ms: float) -> None:
        self._source = source
        self._period_ms = period_ms
        self._timers: dict[Timer, None] = {}
        self._arm(counting_since_ms)
        source.beats[self._key] = self

    @classmethod
    def find(cls, source: Clock, period_ms: float, counting_since_ms: float) -> "_Beat":
        found: _Beat | None = source.beats.get((period_ms, int(counting_since_ms)))
        return found or cls(source, period_ms, counting_since_ms)

    def add(self, timer: Timer) -> None:
        self._timers[timer] = None
        timer._beat = self

    def remove(self, timer: Timer) -> None:
        del self._timers[timer]
        timer._beat = None
        if not self._timers:
            self._alarm.cancel()
            self._unlist()

    def _arm(self, counting_since_ms: float) -> None:
        source = self._source
        self.counting_since_ms = counting_since_ms
        self._key = (self._period_ms, int(counting_since_ms))
        seconds = (counting_since_ms + self._period_ms) / 1000 - source.time()
        self._alarm: Alarm = source.call_later(seconds, self._ring)

    def _unlist(self) -> None:
        if self._source.beats.get(self._key) is self:
            del self._source.beats[self._key]

    def _ring(self) -> None:
        now_ms, period_ms = self._source.time() * 1000, self._period_ms or 1
        self._unlist()  # So that a timer which a callback resets does not ring this time.
        # Counting from when it was due stops drift; calls missed in a stall are skipped.
        periods = max((now_ms - self.counting_since_ms) // period_ms, 1)
        self._arm(self.counting_since_ms + periods * period_ms)
        for timer in tuple(self._timers):
            if timer._beat is not self:
                continue
            if not timer._repeats:
                timer.clear()
                timer._counted_ms = self._period_ms
            try:
                if (before_ms := timer._called_ms) is None:
                    result = timer._callback()
                else:
                    timer._called_ms = now_ms
                    result = timer._callback(now_ms - before_ms)
            except Exception as error:
                timer._clock._hooks.report(error, "timer")
            else:
                if result is not None:
                    timer._clock._hooks.fire("timer", _identity, result)
        if self._timers:
            self._source.beats[self._key] = self


def _identity(value: object) -> object:
    return value


class Step(Struct, frozen=True):
    """What a fixed timestep's callback is given."""

    tick: int
    dt: float
    dt_ms: float


class RoomClock:
    """Callbacks may be plain or async. What they raise goes to `on_exception`."""

    def __init__(self, source: Clock, hooks: Hooks, started_at: float) -> None:
        self._source = source
        self._hooks = hooks
        self._started_at = started_at
        self._timers: dict[Timer, None] = {}
        self._sleepers: dict[asyncio.Future[None], None] = {}
        self._simulation: Timer | None = None
        self._stopped = False

    @property
    def elapsed_time(self) -> float:
        """Milliseconds since the room was created."""
        return (self._source.time() - self._started_at) * 1000

    @property
    def current_time(self) -> float:
        """Milliseconds since 1970."""
        return time.time() * 1000

    def set_timeout(self, callback: Callable[..., object], ms: float, *args: Any) -> Timer:
        return self._start(Timer(self, partial(callback, *args), ms, repeats=False))

    def set_interval(self, callback: Callable[..., object], ms: float, *args: Any) -> Timer:
        return self._start(Timer(self, partial(callback, *args), ms, repeats=True))

    async def duration(self, ms: float) -> None:
        """Sleep. The sleeper is cancelled if the room is disposed first."""
        if self._stopped:
            raise asyncio.CancelledError
        wake: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        alarm = self._source.call_later(
            ms / 1000, lambda: None if wake.done() else wake.set_result(None)
        )
        self._sleepers[wake] = None
        try:
            await wake
        finally:
            alarm.cancel()
            del self._sleepers[wake]

    def clear(self) -> None:
        """Clear every timeout and interval. The simulation goes on."""
        for timer in tuple(self._timers):
            if timer is not self._simulation:
                timer.clear()

    def _start(self, timer: Timer) -> Timer:
        if not self._stopped:
            self._timers[timer] = None
            timer.reset()
        return timer

    def _stop(self) -> None:
        self._stopped = True
        self._simulation = None
        self.clear()
        for wake in self._sleepers:
            wake.cancel()

    def _simulate(self, callback: Callable[[float], object] | None, ms: float) -> None:
        if self._simulation is not None:
            self._simulation.clear()
        if callback is None:
            return
        self._simulation = Timer(self, callback, ms, repeats=True)
        self._simulation._called_ms = self._source.time() * 1000
        self._start(self._simulation)

    def _simulate_fixed(self, callback: Callable[[Step], object], tick_rate: float) -> None:
        step_ms = 1000 / tick_rate
        owed_steps = 0.0
        tick = 0

        def repay(delta_ms: float) -> None:
            nonlocal owed_steps, tick
            owed_steps = min(owed_steps + delta_ms / step_ms, _MAX_CATCH_UP_STEPS)
            # Half a step is enough, or a timer that rings a little early would skip its turn.
            while owed_steps >= 0.5 and timer is not None and timer.active:
                owed_steps -= 1
                self._hooks.fire("timer", callback, Step(tick, 1 / tick_rate, step_ms))
                tick += 1

        self._simulate(repay, step_ms)
        timer = self._simulation
