"""A simulation kept in step with a clock, and what to tell its watchers."""

from typing import Any

from relica._core.delta import DeltaEncoder
from relica.sim import TICK_MS, Command, Event, Simulation

FRAME_MS = 100

_LONGEST_REPAID_MS = 1000
"""More of a stall than this is skipped, since nobody could steer through it."""


class Match:
    def __init__(self, simulation: Simulation, speed: float) -> None:
        self.simulation = simulation
        self._speed = speed
        self._encoder = DeltaEncoder()
        self._encoder.encode(simulation.view())
        self._unsent: list[Event] = []
        self._owed_ticks = 0.0

    def apply(self, command: Command) -> None:
        self._unsent += self.simulation.apply(command)

    def play(self, elapsed_ms: float) -> tuple[list[Event], list[Any]]:
        """The events since the last frame, and the next frame."""
        simulation = self.simulation
        self._owed_ticks += min(elapsed_ms, _LONGEST_REPAID_MS) * self._speed / TICK_MS
        ticks = round(self._owed_ticks)
        self._owed_ticks -= ticks
        events, self._unsent = self._unsent + simulation.advance(ticks), []
        return events, [simulation.tick, False, *self._encoder.encode(simulation.view())]

    def keyframe(self) -> list[Any]:
        return [self.simulation.tick, True, self._encoder.keyframe(), []]
