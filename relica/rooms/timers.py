"""`room.clock`: timers that end with their room. Times are milliseconds, as in Colyseus."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from relica.rooms.clock import Alarm, Clock
from relica.rooms.hooks import Hooks

_MAX_CATCH_UP_STEPS = 5
_SHORTEST_INTERVAL_MS = 1


class Timer:
    """A timeout or an interval."""

    def __init__(
        self, clock: "RoomClock", callback: Callable[[], object], ms: float, repeats: bool
    ) -> None:
        self._clock = clock
        self._callback = callback
        self._period_ms = max(ms, _SHORTEST_INTERVAL_MS if repeats else 0)
        self._repeats = repeats
        self._alarm: Alarm | None = None
        self._started_ms = clock.elapsed_time
        self._paused_ms: float | None = None

    @property
    def active(self) -> bool:
        return self in self._clock._timers

    @property
    def paused(self) -> bool:
        return self._paused_ms is not None

    @property
    def elapsed_time(self) -> float:
        """Milliseconds counted towards the next call."""
        now_ms = self._clock.elapsed_time if self._paused_ms is None else self._paused_ms
        return now_ms - self._started_ms

    def clear(self) -> None:
        self._clock._timers.pop(self, None)
        self._arm()

    def pause(self) -> None:
        if self._paused_ms is None:
            self._paused_ms = self._clock.elapsed_time
            self._arm()

    def resume(self) -> None:
        self._started_ms = self._clock.elapsed_time - self.elapsed_time
        self._paused_ms = None
        self._arm()

    def reset(self) -> None:
        """Count from zero again."""
        self._started_ms += self.elapsed_time
        self._arm()

    def _arm(self) -> None:
        if self._alarm is not None:
            self._alarm.cancel()
            self._alarm = None
        if self.active and not self.paused:
            seconds = (self._period_ms - self.elapsed_time) / 1000
            self._alarm = self._clock._source.call_later(seconds, self._ring)

    def _ring(self) -> None:
        self._alarm = None
        if self._repeats:
            # Counting from when it was due stops drift; calls missed in a stall are skipped.
            self._started_ms += self._period_ms * max(self.elapsed_time // self._period_ms, 1)
            self._arm()
        else:
            self.clear()
        self._clock._hooks.fire("timer", self._callback)


@dataclass(frozen=True, slots=True)
class Step:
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
            timer._arm()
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
        last_ms = self.elapsed_time

        def tick() -> object:
            nonlocal last_ms
            before_ms, last_ms = last_ms, self.elapsed_time
            return callback(last_ms - before_ms)

        self._simulation = self.set_interval(tick, ms)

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
