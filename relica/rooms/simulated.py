"""What hosted and lockstep rooms share: a simulation that is played live, and never stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from relica.protocol.codes import CloseCode
from relica.rooms.host import Stage
from relica.rooms.room import Room
from relica.rooms.ticking import Ticker, TurnQueue
from relica.sim import Command, Refused, Simulation
from relica.sim.framing import FRAME_MS
from relica.sim.pacing import Pace
from relica.sim.runner import TookTooLong, UnsavedBefore

_FATAL = (TookTooLong, UnsavedBefore)
"""An endless command could be sent again at once, and with no save none can be undone."""


@dataclass
class _Shared:
    """What the rooms of one server have in common."""

    queue: TurnQueue
    catalogs: dict[type, Any] = field(default_factory=dict)


_by_matchmaker: WeakKeyDictionary[object, _Shared] = WeakKeyDictionary()


class SimulatedRoom(Room):
    """Paces a match, and decides which of its game's faults end it."""

    simulation: ClassVar[type[Simulation]]

    catalog: ClassVar[Any] = None
    """JSON data for the simulation."""

    commands: ClassVar[Mapping[str, Any]] = {}
    """Message types and the types that validate their payloads, or None for no payload."""

    close_on_bad_input = False
    _ticking = False

    def _shared_by_rooms(self) -> _Shared:
        matchmaker = self.matchmaker
        if matchmaker not in _by_matchmaker:
            _by_matchmaker[matchmaker] = _Shared(TurnQueue(matchmaker.clock))
        return _by_matchmaker[matchmaker]

    def _loaded_catalog(self) -> Any:
        catalogs = self._shared_by_rooms().catalogs
        if type(self) not in catalogs:
            catalogs[type(self)] = self.simulation.load_catalog(self.catalog)
        return catalogs[type(self)]

    # Time.

    def _start_ticking(self, play: Callable[[int, float], int], show: Callable[[], None]) -> None:
        pace, queue = Pace(self.matchmaker.speed), self._shared_by_rooms().queue
        ticker = Ticker(pace, queue, self._is_ticking, play, show, self._fail_in_tick)
        self._ticking = True
        self.set_simulation_interval(ticker.beat, FRAME_MS)

    def _stop_ticking(self) -> None:
        self._ticking = False
        self.set_simulation_interval(None)

    def _is_ticking(self) -> bool:
        return self._ticking and self._host.stage is Stage.OPEN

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
        self._host.hooks.report(error, hook)
