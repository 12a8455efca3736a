"""The base class of hosted and lockstep rooms."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from relica.matches.kind import MatchEquipment
from relica.matches.ticking import Ticker
from relica.protocol.codes import CloseCode
from relica.rooms.live import Stage
from relica.rooms.room import Room
from relica.sim import Command, Refused, Simulation
from relica.sim.framing import FRAME_MS
from relica.sim.pacing import Pace
from relica.sim.runner import TookTooLong, UnsavedBefore

_FATAL = (TookTooLong, UnsavedBefore)
"""An endless command could be sent again at once, and with no save none can be undone."""


class MatchRoom(Room):
    """Paces a match, and decides which of its game's faults end it."""

    simulation: ClassVar[type[Simulation]]

    catalog: ClassVar[Any] = None
    """JSON data for the simulation."""

    commands: ClassVar[Mapping[str, Any]] = {}
    """Each command that clients may send, with its payload's type, or None for no payload."""

    close_on_bad_input = False
    _ticking = False

    @property
    def _equipment(self) -> MatchEquipment[Any]:
        equipment: MatchEquipment[Any] = self._live_room.equipment
        return equipment

    # Time.

    def _start_ticking(self, play: Callable[[int, float], int], show: Callable[[], None]) -> None:
        pace, queue = Pace(self._equipment.speed), self._equipment.queue
        ticker = Ticker(pace, queue, self._is_ticking, play, show, self._fail_in_tick)
        self._ticking = True
        self.set_simulation_interval(ticker.beat, FRAME_MS)

    def _stop_ticking(self) -> None:
        self._ticking = False
        self.set_simulation_interval(None)

    def _is_ticking(self) -> bool:
        return self._ticking and self._live_room.stage is Stage.OPEN

    def _fail_in_tick(self, error: Exception) -> None:
        """Part of the tick may have happened, so nobody can go on."""
        self._end_in_error()
        self._report_fault(error, "timer")

    # Commands.

    def _apply_to_match(self, command: Command) -> None:
        raise NotImplementedError

    def _apply_command(self, command: Command) -> None:
        """What this raises has left no trace in the game."""
        try:
            self._apply_to_match(command)
        except _FATAL:
            self._end_in_error()
            raise

    def _tell_game(self, command: Command) -> None:
        """A `join` or `leave`, which has no sender to answer. The game may refuse either."""
        try:
            self._apply_command(command)
        except Refused:
            pass
        except _FATAL:
            raise
        except Exception as error:
            self._report_fault(error, "on_command")

    # Faults.

    def _end_in_error(self) -> None:
        self._stop_ticking()
        self.disconnect(CloseCode.WITH_ERROR)

    def _report_fault(self, error: Exception, hook: str) -> None:
        self._live_room.core.hooks.report(error, hook)
