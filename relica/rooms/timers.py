"""`room.clock`: timers that end with their room. Times are milliseconds, as in Colyseus."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from relica._core.beats import Ringer
from relica.rooms.clock import Clock
from relica.rooms.hooks import Hooks

_MAX_CATCH_UP_STEPS = 5
_SHORTEST_INTERVAL_MS = 1


class Timer(Ringer):
    """A timeout or an interval."""

    __slots__ = ("_counted_ms", "_hooks", "_paused", "_period_ms", "_running", "_source")

    def __init__(
        self,
        source: Clock,
        hooks: Hooks,
        running: "dict[Timer, None]",
        callback: Callable[..., object],
        ms: float,
        repeats: bool,
        called_ms: float | None,
    ) -> None:
        super().__init__(callback, repeats, called_ms)
        self._source = source
        self._hooks = hooks
        self._running = running
        self._period_ms = max(ms, _SHORTEST_INTERVAL_MS if repeats else 0)
        self._counted_ms = 0.0
        self._paused = False

    @property
    def active(self) -> bool:
        """Whether it has neither run out nor been cleared."""
        return self in self._running

    @property
    def paused(self) -> bool:
        return self._paused

    @property
    def elapsed_time(self) -> float:
        """Milliseconds counted towards the next call."""
        if (since_ms := self._counting_since_ms) is None:
            return self._counted_ms
        return self._source.time() * 1000 - since_ms

    def clear(self) -> None:
        """Stop it for good."""
        self._running.pop(self, None)
        self._count_from(self.elapsed_time)

    def pause(self) -> None:
        """Stop counting until `resume`."""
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
        self._leave_beat()
        if self.active and not self._paused:
            source = self._source
            self._join_beat(source, self._period_ms, source.time() * 1000 - counted_ms)

    # What its beat tells it.

    def _spent(self) -> None:
        self.clear()
        self._counted_ms = self._period_ms

    def _raised(self, error: Exception) -> None:
        self._hooks.report(error, "timer")

    def _returned(self, result: object) -> None:
        self._hooks.fire("timer", _identity, result)


def _identity(value: object) -> object:
    return value


class Step(Struct, frozen=True):
    """What a fixed timestep's callback is given."""

    tick: int
    dt: float
    """The step's length in seconds."""
    dt_ms: float
    sub_steps: int = 1
    """Into how many parts the game, and a client that predicts, divide each step."""

    @property
    def sub_dt(self) -> float:
        return self.dt / self.sub_steps

    @property
    def sub_dt_ms(self) -> float:
        return self.dt_ms / self.sub_steps


class RoomClock:
    """A room's `clock`. Callbacks may be plain or async, and their faults go to `on_exception`."""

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
        return self._start(partial(callback, *args), ms, repeats=False)

    def set_interval(self, callback: Callable[..., object], ms: float, *args: Any) -> Timer:
        return self._start(partial(callback, *args), ms, repeats=True)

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

    def _start(
        self,
        callback: Callable[..., object],
        ms: float,
        repeats: bool,
        called_ms: float | None = None,
    ) -> Timer:
        timer = Timer(self._source, self._hooks, self._timers, callback, ms, repeats, called_ms)
        if not self._stopped:
            self._timers[timer] = None
            timer.reset()
        return timer


class RoomTimers(RoomClock):
    """A room's clock, with the controls that are not the game's."""

    tick_rate: float | None = None
    sub_steps = 1

    @property
    def simulated_time(self) -> float:
        """The `elapsed_time` that the state stands at: that of the last step, if there are any."""
        steps = self._simulation
        return self.elapsed_time - (steps.elapsed_time if steps and steps.active else 0)

    def stop(self) -> None:
        self._stopped = True
        self._simulation = None
        self.clear()
        for wake in self._sleepers:
            wake.cancel()

    def simulate(self, callback: Callable[[float], object] | None, ms: float) -> None:
        if self._simulation is not None:
            self._simulation.clear()
        if callback is None:
            return
        self.tick_rate, self.sub_steps = round(1000 / max(ms, _SHORTEST_INTERVAL_MS)), 1
        now_ms = self._source.time() * 1000
        self._simulation = self._start(callback, ms, repeats=True, called_ms=now_ms)

    def simulate_fixed(
        self, callback: Callable[[Step], object], tick_rate: float, sub_steps: int
    ) -> None:
        if not isinstance(sub_steps, int) or sub_steps < 1:
            raise ValueError(f"sub_steps must be a whole number from 1, not {sub_steps!r}")
        step_ms = 1000 / tick_rate
        owed_steps = 0.0
        tick = 0

        def repay(delta_ms: float) -> None:
            nonlocal owed_steps, tick
            owed_steps = min(owed_steps + delta_ms / step_ms, _MAX_CATCH_UP_STEPS)
            # Half a step is enough, or a timer that rings a little early would skip its turn.
            while owed_steps >= 0.5 and timer is not None and timer.active:
                owed_steps -= 1
                self._hooks.fire("timer", callback, Step(tick, 1 / tick_rate, step_ms, sub_steps))
                tick += 1

        self.simulate(repay, step_ms)
        timer = self._simulation
        self.tick_rate, self.sub_steps = tick_rate, sub_steps
