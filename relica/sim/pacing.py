"""Turns the time that passes into ticks to play, for a match that people steer as it happens."""

from relica.sim.simulation import TICK_MS

LONGEST_REPAID_MS = 1000
"""More of a stall than this is skipped, since nobody could have played through it."""


class Pace:
    """The ticks that a match owes to the clock."""

    def __init__(self, speed: float) -> None:
        self._ticks_per_ms = speed / TICK_MS
        self._most_owed_ticks = max(LONGEST_REPAID_MS * self._ticks_per_ms, 1)
        self._owed_ticks = 0.0

    @property
    def due_ticks(self) -> int:
        """Half a tick is enough, or a timer that rings a little early would skip its turn."""
        return int(self._owed_ticks + 0.5)

    def note_time(self, elapsed_ms: float) -> None:
        owed_ticks = self._owed_ticks + elapsed_ms * self._ticks_per_ms
        self._owed_ticks = min(owed_ticks, self._most_owed_ticks)

    def note_played(self, ticks: int) -> None:
        self._owed_ticks -= ticks
