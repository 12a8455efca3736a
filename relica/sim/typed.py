"""The base class of a game whose state is its own classes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from relica.sim.declaration import declaration, refuse_loose_objects
from relica.sim.migration import State
from relica.sim.privacy import EVERYONE, private
from relica.sim.rng import Dice
from relica.sim.simulation import (
    OWN_ATTRIBUTES,
    TICK_MS,
    Command,
    Event,
    Simulation,
    wrong_quiet_ticks,
)


class TypedSimulation(Simulation):
    """A `Simulation` that names a dataclass as its `state`, and may name one as its `catalog`.

    `on_create` sets `self.state`, unless all of its fields have defaults. A snapshot is the JSON
    that a dict of the same keys would give.
    """

    is_typed: ClassVar[bool] = True
    _own_attributes = OWN_ATTRIBUTES | {"tick", "seq", "room_id", "start_time_ms", "dice"}

    commands: ClassVar[Mapping[str, Any]] = {}
    """The class of each command's payload. `on_command` gets any other payload as it is."""

    events: ClassVar[Mapping[str, type]] = {}
    """The class of each kind of event. `emit` takes an object of one, and `settle` gets it."""

    state: Any
    # Plain attributes, in place of the properties that read a dict.
    tick: int = 0
    seq: int = 0
    room_id: str
    start_time_ms: int
    dice: Dice
    """The room's dice, which are saved with it."""

    def __init__(self, state: State, catalog: Any) -> None:
        header, dice, own = declaration(type(self)).load_state(state)
        self.room_id = header.room_id
        self.start_time_ms = header.start_time_ms
        self.tick = header.tick
        self.seq = header.seq
        self.dice = dice
        if own is not None:
            self.state = own
        self.catalog = catalog
        self._events: list[Event] = []
        self._first_loose_event: int | None = None
        self._played_ticks = 0
        self._skipped_ticks = 0

    @classmethod
    def load_catalog(cls, data: Any) -> Any:
        """Turn the catalog's JSON data into the class that `catalog` is declared as."""
        return declaration(cls).load_catalog(data)

    @property
    def now_ms(self) -> int:
        return self.start_time_ms + self.tick * TICK_MS

    def emit(self, kind: object, *values: Any, to: str | Iterable[str] = EVERYONE) -> None:
        """Make an event from a kind and its values, or from an object of a class in `events`."""
        if not isinstance(kind, str):
            kind, values = declaration(type(self)).plain_event(kind, values)
        else:
            try:
                hash(values)  # The quickest test that nothing in them can change.
            except TypeError:
                refuse_loose_objects(kind, values)
                if self._first_loose_event is None:
                    self._first_loose_event = len(self._events)
        self.seq += 1
        event = (kind, self.tick, self.seq, *values)
        self._events.append(event if to is EVERYONE else private(event, to))

    def apply(self, command: Command) -> list[Event]:
        return super().apply(declaration(type(self)).typed_command(command))

    def step(self) -> list[Event]:
        self._events = []
        self.tick += 1
        self.on_tick()
        if self._first_loose_event is not None:
            self._detach_events()
        return self._events

    def advance_until(
        self, ticks: int, until: float, stopwatch: Callable[[], float] | None
    ) -> list[Event]:
        start = tick = self.tick
        end = start + ticks
        events: list[Event] = []
        self._events = events
        played = 0
        while tick < end:
            quiet = self.quiet_ticks()
            if not isinstance(quiet, int):
                raise wrong_quiet_ticks(self, quiet)
            tick += quiet + 1 if quiet > 0 else 1
            if tick > end:
                self.tick = tick = end
                break
            self.tick = tick
            played += 1
            self.on_tick()
            if self._first_loose_event is not None:
                self._detach_events()
            if stopwatch is not None and stopwatch() >= until:
                break
        self._played_ticks += played
        self._skipped_ticks += tick - start - played
        return events

    def _plain_state(self) -> State:
        return declaration(type(self)).dump_state(self)
