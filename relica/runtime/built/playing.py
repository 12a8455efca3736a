"""Lets a game's twin play its ticks, for as long as it surely plays them as the source would.

A built game is an object of the source, whose class changes as it goes. `Resting`, it has its own
state, and plays as ever. The first tick copies that state into a twin and makes it `Playing`, and
whatever then reads or writes the state copies it back. If the twin fails in any way, the state
that was left behind is played forward by the source, which so has the last word.
"""

import inspect
import logging
import traceback
from collections.abc import Callable
from operator import methodcaller
from typing import Any, TypeVar

from relica.runtime.built.linking import Link, Turn
from relica.runtime.built.tracebacks import in_the_source
from relica.runtime.built.translation.program import ENTRIES, TWINS_OWN, plain_names
from relica.runtime.place import Place
from relica.sim import Command, Event, Simulation

log = logging.getLogger("relica.build")

_TICKS = ("step", "advance", "advance_unwatched", "advance_until")

Result = TypeVar("Result")


class Engine:
    """A game and its loaded build."""

    def __init__(self, link: Link) -> None:
        self.game = game = link.program.game
        self.fallbacks: dict[str, str] = {}
        """By place, why the source had to play what it then played without a fault."""
        self._link = link
        common = {
            "__slots__": (),
            "__module__": game.__module__,
            "is_built": True,
            "built_by": self,
            "create": self._adopting(game.create),
            "restore": self._adopting(game.restore),
            "apply": self._apply(),
            "_take_tick_counts": lambda simulation: self._take_tick_counts(simulation),
        }
        resting = {name: self._starting(name) for name in _TICKS}
        self.resting = self._subclass(common | resting)
        attributes = {*link.program.simulation.attributes, "tick", "seq"} - {"catalog", *TWINS_OWN}
        playing: dict[str, Any] = {name: self._attribute(name) for name in attributes}
        playing |= {name: self._playing(name) for name in ENTRIES if self._is_own(name)}
        self._playing_class = self._subclass(common | playing)

    def adopt(self, simulation: Any) -> Simulation:
        simulation.__class__ = self.resting
        return simulation  # type: ignore[no-any-return]

    def read(self, reader: Callable[[Simulation], Result], simulation: Any) -> Result:
        """For a `reader` that changes nothing, so the twin can go on without being made anew."""
        turn = vars(simulation).get("twins_turn")
        is_sound = self._rest(simulation)
        result = reader(simulation)
        if turn is not None and is_sound:
            self._hand_over(simulation, turn)
        return result

    def _hand_over(self, simulation: Any, turn: Turn) -> None:
        simulation.twins_turn = turn
        simulation.__class__ = self._playing_class

    def _is_own(self, name: str) -> bool:
        """Relica asks whether a game overrides `view_for`."""
        return name in _TICKS or getattr(self.game, name) is not getattr(Simulation, name)

    def _subclass(self, members: dict[str, Any]) -> Any:
        metaclass: Any = type(self.game)
        kind = metaclass(self.game.__name__, (self.game,), {"__slots__": ()})
        for name, member in members.items():  # Afterwards, as they are not a game's declarations.
            setattr(kind, name, member)
        return kind

    # The members of the two classes.

    def _adopting(self, make: Callable[..., Simulation]) -> Any:
        return staticmethod(lambda *given, **named: self.adopt(make(*given, **named)))

    def _apply(self) -> Callable[[Simulation, Command], list[Event]]:
        def apply(simulation: Simulation, command: Command) -> list[Event]:
            self._rest(simulation)
            events: list[Event] = self._by_source(simulation, methodcaller("apply", command))
            return events

        return apply

    def _take_tick_counts(self, simulation: Any) -> tuple[int, int]:
        turn = vars(simulation).get("twins_turn")
        counter = turn.twin if turn else simulation
        return Simulation._take_tick_counts(counter)  # noqa: SLF001

    def _starting(self, name: str) -> Callable[..., Any]:
        def start(simulation: Any, *arguments: Any, **named: Any) -> Any:
            try:
                turn = self._link.into_twin(simulation)
            except Exception as error:
                failure = error
            else:
                self._hand_over(simulation, turn)
                return getattr(simulation, name)(*arguments, **named)
            return self._by_source(simulation, methodcaller(name, *arguments, **named), failure)

        return start

    def _playing(self, name: str) -> Callable[..., Any]:
        by_twin = self._link.names[f"_play_{name}"]

        signature = inspect.signature(getattr(Simulation, name))

        def play(simulation: Any, *arguments: Any, **named: Any) -> Any:
            if named:
                arguments = signature.bind(simulation, *arguments, **named).args[1:]
            try:
                return by_twin(simulation.twins_turn.twin, arguments)
            except Exception as error:
                failure = error
            self._catch_up(simulation, simulation.twins_turn.twin.call_began_at)
            return self._by_source(simulation, methodcaller(name, *arguments), failure)

        return play

    def _attribute(self, name: str) -> property:
        def read(simulation: Any) -> Any:
            self._rest(simulation)
            return getattr(simulation, name)

        def count(simulation: Any) -> Any:
            return getattr(simulation.twins_turn.twin, name)

        def write(simulation: Any, value: Any) -> None:
            self._rest(simulation)
            setattr(simulation, name, value)

        return property(count if name in ("tick", "seq") else read, write)

    # Handing back.

    def _rest(self, simulation: Any) -> bool:
        """False if the twin's state could not be taken over, and was played again."""
        if type(simulation) is not self._playing_class:
            return True
        turn = simulation.twins_turn
        try:
            attributes = self._link.out_of_twin(turn, simulation)
        except Exception as error:
            self._catch_up(simulation, turn.twin.tick)
            self._note(error)
            return False
        del simulation.twins_turn
        simulation.__class__ = self.resting
        for name, value in attributes.items():
            setattr(simulation, name, value)
        return True

    def _catch_up(self, simulation: Any, tick: int) -> None:
        """Drops the twin, and has the source play again what the twin had played."""
        turn = vars(simulation).pop("twins_turn")
        simulation.__class__ = self.game
        try:
            while turn.twin.has_stepped and simulation.tick < tick:
                simulation.step()
            simulation.advance_unwatched(tick - simulation.tick)
        finally:
            simulation.__class__ = self.resting

    def _by_source(
        self, simulation: Any, call: Callable[[Any], Any], failure: Exception | None = None
    ) -> Any:
        simulation.__class__ = self.game
        try:
            result = call(simulation)
        finally:
            simulation.__class__ = self.resting
        if failure is not None:
            self._note(failure)
        return result

    def _note(self, failure: Exception) -> None:
        entries = in_the_source(failure.__traceback__)
        last = traceback.extract_tb(entries)[-1] if entries else None
        where = str(Place(last.filename, last.lineno or 0)) if last else self.game.__name__
        if where not in self.fallbacks:
            why = self.fallbacks[where] = plain_names(f"{type(failure).__name__}: {failure}")
            log.warning("%s: the source plays what the build cannot, more slowly: %s", where, why)
