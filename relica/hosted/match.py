"""A hosted room's simulation, and what to tell its watchers."""

from collections.abc import Callable, Collection

from relica.rooms.showing import Post, Screen
from relica.rooms.transport import Packet
from relica.runtime.running import guarded
from relica.sim import TICKS_PER_SECOND, Command, Event, Simulation
from relica.sim.runner import TookTooLong

_ENDLESS_VIEW_RETRY_TICKS = 60 * TICKS_PER_SECOND


class Match:
    """Gathers events between frames. It plays on whatever becomes of its view."""

    def __init__(self, simulation: Simulation, on_view_fault: Callable[[Exception], None]) -> None:
        """`on_view_fault` hears only of the first, since the next frame would repeat it."""
        self._runner = guarded(simulation)
        self._runner.save()  # A state that no command could be undone in is refused now.
        self._screen = Screen()
        self._unsent: list[Event] = []
        self._on_view_fault: Callable[[Exception], None] | None = on_view_fault
        self._next_view_tick = 0
        self.view_is_failing = False
        self.next_frame(())

    @property
    def simulation(self) -> Simulation:
        return self._runner.simulation

    def apply(self, command: Command) -> None:
        self._unsent += self._runner.apply(command)

    def play(self, ticks: int, until: float) -> int:
        """How many of `ticks` there was time for."""
        start_tick = self.simulation.tick
        self._unsent += self._runner.play(ticks, watched=True, until=until)
        return self.simulation.tick - start_tick

    def take_events(self) -> list[Event]:
        events, self._unsent = self._unsent, []
        return events

    def next_frame(self, slots: Collection[str | None]) -> Post:
        """Nothing while the view fails. The first frame after that tells all that was missed."""
        tick = self.simulation.tick
        if tick < self._next_view_tick:
            return {}
        try:
            frame = self._screen.frame(self.simulation, slots, slots, always=True)
        except Exception as error:
            self.view_is_failing = True
            if isinstance(error, TookTooLong):
                self._next_view_tick = tick + _ENDLESS_VIEW_RETRY_TICKS
            report, self._on_view_fault = self._on_view_fault, None
            if report:
                report(error)
            return {}
        self.view_is_failing = False
        return frame

    def keyframe(self, slot: str | None) -> Packet:
        return self._screen.keyframe(slot, None if self.view_is_failing else self.simulation)
