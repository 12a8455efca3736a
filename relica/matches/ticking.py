"""Keeps a live match in step with the clock, without letting a slow one hold up the process."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

from relica.rooms.clock import Clock
from relica.sim.pacing import Pace

TURN_SECONDS = 0.01


class TurnQueue:
    """A process's slow matches. One plays in each pass of the event loop, between the sockets."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._turns: deque[Callable[[], None]] = deque()

    def add(self, turn: Callable[[], None]) -> None:
        self._turns.append(turn)
        if len(self._turns) == 1:
            self._clock.call_later(0, self._give_turn)

    def _give_turn(self) -> None:
        try:
            self._turns[0]()
        finally:
            self._turns.popleft()
            if self._turns:
                self._clock.call_later(0, self._give_turn)


@dataclass
class Ticker:
    """Plays what one match owes, a turn at a time. A quick match never needs the queue."""

    pace: Pace
    queue: TurnQueue
    is_playing: Callable[[], bool]
    play: Callable[[int, float], int]
    """Given the ticks due and when to stop, by `perf_counter`, it returns how many it played."""
    show: Callable[[], None]
    fail: Callable[[Exception], None]
    _slow: bool = field(default=False, init=False)
    _queued: bool = field(default=False, init=False)
    _show_overdue: bool = field(default=False, init=False)

    def beat(self, elapsed_ms: float) -> None:
        """Time has passed, and players are due to be shown what it brought."""
        self.pace.note_time(elapsed_ms)
        if self._queued:
            self._show_overdue = True
        elif self._slow:
            self._wait_for_turn()
        else:
            self._take_turn()

    def _wait_for_turn(self) -> None:
        self._queued = True
        self.queue.add(self._take_turn)

    def _take_turn(self) -> None:
        self._queued = False
        if not self.is_playing():
            return
        pace, until = self.pace, perf_counter() + TURN_SECONDS
        try:
            pace.note_played(self.play(pace.due_ticks, until))
            if (self._show_overdue or not pace.due_ticks) and self.is_playing():
                self._show_overdue = False
                self.show()
        except Exception as error:
            self.fail(error)
            return
        self._slow = perf_counter() >= until
        if pace.due_ticks:
            self._wait_for_turn()
