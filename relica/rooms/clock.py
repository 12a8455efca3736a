"""The one source of time for rooms, seats and hooks."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable
from typing import Any, Protocol

# Turns of the event loop that the longest chain of hooks needs, when none waits for anything.
_SETTLING_TURNS = 40


class Alarm(Protocol):
    """A call that is waiting for its time."""

    def cancel(self) -> None: ...


class Clock:
    """Real time, in seconds."""

    def __init__(self) -> None:
        self.beats: dict[tuple[float, int], Any] = {}
        """Where the timers of different rooms find an alarm to share."""

    def time(self) -> float:
        return time.monotonic()

    def wall_time(self) -> float:
        """Since 1970, for times that other processes read."""
        return time.time()

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Alarm:
        return asyncio.get_running_loop().call_later(seconds, callback)


class _ManualAlarm:
    """A call that a `ManualClock` will make, unless it is cancelled."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self.callback: Callable[[], object] | None = callback

    def cancel(self) -> None:
        self.callback = None


class ManualClock(Clock):
    """Time that passes only in `advance`, for tests."""

    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        self._began = time.time()
        self._alarms: list[tuple[float, int, _ManualAlarm]] = []
        self._serials = itertools.count()

    def time(self) -> float:
        return self._now

    def wall_time(self) -> float:
        return self._began + self._now

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Alarm:
        alarm = _ManualAlarm(callback)
        # Rounded, so that three intervals of 0.1 are due after advance(0.3).
        due = round(self._now + max(seconds, 0), 9)
        heapq.heappush(self._alarms, (due, next(self._serials), alarm))
        return alarm

    @property
    def pending(self) -> int:
        """How many alarms are set."""
        return sum(alarm.callback is not None for _, _, alarm in self._alarms)

    async def advance(self, seconds: float = 0) -> None:
        """Ring each alarm at its own time, and let what it starts run before the next."""
        end = round(self._now + seconds, 9)
        await _settle()
        while self._alarms and self._alarms[0][0] <= end:
            due, _, alarm = heapq.heappop(self._alarms)
            if alarm.callback is not None:
                self._now = due
                alarm.callback()
                await _settle()
        self._now = end


async def _settle() -> None:
    for _ in range(_SETTLING_TURNS):
        await asyncio.sleep(0)
