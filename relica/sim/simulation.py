"""The base class of every deterministic game."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

from relica.sim.declaring import NOT_TYPED, check_declaration
from relica.sim.migration import Migrator, SnapshotError, State, migrate
from relica.sim.plain import ENCODING_ERRORS, JsonBytes, find_unencodable
from relica.sim.privacy import EVERYONE, PrivateEvent, private

TICK_MS = 50
TICKS_PER_SECOND = 1000 // TICK_MS

FOREVER = 1 << 40
"""What `quiet_ticks()` returns when only a command can make anything happen."""

Event = tuple[Any, ...]
"""`(kind, tick, seq, ...)`."""

View = dict[Any, tuple[Any, ...]]
"""What watchers see: a row of integers or strings for each integer or string id."""

_NOTHING: dict[object, None] = {}

OWN_ATTRIBUTES = frozenset(
    (
        *("state", "catalog", "_given_catalog"),
        *("_events", "_first_loose_event", "_played_ticks", "_skipped_ticks"),
    )
)
"""What Relica keeps on a simulation. Any other attribute is the game's."""

_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Command(NamedTuple):
    """An input. Taking and giving up a seat are the commands `join` and `leave`."""

    name: str
    player: str
    payload: Any = None


@dataclass(frozen=True)
class Sample:
    """A game for `relica check` to play. Each command comes with its tick, and may be refused."""

    options: Any = field(default_factory=dict)
    catalog_data: Any = None
    commands: Sequence[tuple[int, Command]] = ((0, Command("join", "player", {})),)
    ticks: int = 2_000


class Refused(Exception):
    """A command or request that the rules do not allow. The player is told the reason."""

    def __init__(self, reason: str, message: str = "") -> None:
        super().__init__(message or reason)
        self.reason = reason


def event_id(room_id: str, event: Event) -> str:
    """`room:tick:seq`, which no other event of any room has."""
    return f"{room_id}:{event[1]}:{event[2]}"


class Simulation:
    """A game as a function of its state and commands. Override the `on_*` hooks and `view`.

    `self.state` is plain JSON. Relica keeps `version`, `room_id`, `start_time_ms`, `tick`, `seq`
    (the number of events so far) and `rng` in it; every other key is the game's.
    """

    version: ClassVar[int] = 1
    """The shape of the state. Raise it together with a new entry in `migrators`."""

    migrators: ClassVar[Mapping[int, Migrator]] = {}
    """`migrators[n]` edits a state of version n into version n + 1, or returns the new state."""

    engine_version: ClassVar[int] = 1
    """Raise it whenever the same state and commands would play out differently."""

    effects: ClassVar[Collection[str]] = ()
    """The kinds of event that pay something. An unwatched room drops all others."""

    is_typed: ClassVar[bool] = False
    """Whether it is a `TypedSimulation`."""

    is_built: ClassVar[bool] = False
    """Whether its ticks are played by what `relica build` made of it."""

    _own_attributes: ClassVar[frozenset[str]] = OWN_ATTRIBUTES

    _first_loose_event: int | None = None
    """The index of the first event that may hold a list or dict of the state's."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        check_declaration(cls)

    def __init__(self, state: State, catalog: Any) -> None:
        self.state = state
        self.catalog = catalog
        self._events: list[Event] = []
        self._first_loose_event = None  # Each tick reads it, and an instance's own is quicker.
        self._played_ticks = self._skipped_ticks = 0

    # What a game overrides.

    @classmethod
    def load_catalog(cls, data: Any) -> Any:
        """Turn the catalog's JSON data into `self.catalog`. All rooms share it, read-only."""
        return data

    def on_create(self, options: Any) -> None:
        """Add the game's own keys to `self.state`. Events emitted here are dropped."""

    def on_command(self, command: Command) -> None:
        """Apply an input at the current tick, or raise `Refused`."""
        if command.name not in ("join", "leave"):
            raise Refused("unknown_command", f"there is no command {command.name!r}")

    def on_tick(self) -> None:
        """Play `self.tick`."""

    def quiet_ticks(self) -> int:
        """How many of the coming ticks would change nothing but the tick number."""
        return 0

    def view(self) -> View:
        """The rows that everyone sees. They must not change during quiet ticks."""
        return {}

    def view_for(self, player: str) -> View:
        """The rows that `player` sees besides those of `view`, under ids that it does not use."""
        return {}

    @classmethod
    def sample(cls, seed: int) -> Sample:
        """What `relica check` plays. No room calls it, so it may read files and import anything."""
        return Sample()

    # What a game calls.

    @property
    def tick(self) -> int:
        """The tick being played, or else the last that was."""
        tick: int = self.state["tick"]
        return tick

    @property
    def seq(self) -> int:
        """The number of events so far."""
        seq: int = self.state["seq"]
        return seq

    @property
    def now_ms(self) -> int:
        """The game's time, in milliseconds since 1970."""
        start_time_ms: int = self.state["start_time_ms"]
        return start_time_ms + self.tick * TICK_MS

    def emit(self, kind: str, *values: Any, to: str | Iterable[str] = EVERYONE) -> None:
        """Make the event `(kind, tick, seq, *values)`, for everyone or for the players in `to`.

        A list or dict among `values` is sent and paid as this tick or command leaves it.
        """
        state = self.state
        state["seq"] += 1
        event = (kind, state["tick"], state["seq"], *values)
        self._events.append(event if to is EVERYONE else private(event, to))
        try:
            _NOTHING.get(values)  # The quickest test that nothing in them can change.
        except TypeError:
            if self._first_loose_event is None:
                self._first_loose_event = len(self._events) - 1

    # What drives a game.

    @classmethod
    def create(
        cls,
        room_id: str,
        rng: Sequence[int],
        options: Any = None,
        catalog: Any = None,
        start_time_ms: int = 0,
    ) -> Self:
        """A new game at tick 0. `rng` is four integers, such as those of `rng.seed`."""
        kept = {
            "version": cls.version,
            "room_id": room_id,
            "start_time_ms": start_time_ms,
            "tick": 0,
        }
        simulation = cls({**kept, "seq": 0, "rng": list(rng)}, catalog)
        simulation.on_create(options)
        state = simulation._plain_state()
        if not isinstance(state, dict):
            raise TypeError(f"{cls.__name__} {NOT_TYPED}")
        for key, value in kept.items():
            if state.get(key) != value:
                raise ValueError(
                    f"{cls.__name__}.on_create changed state[{key!r}], which is Relica's; "
                    "add keys of your own, as with self.state.update(...)"
                )
        simulation._events.clear()
        simulation._detach_events()
        return simulation._made_with(catalog)

    @classmethod
    def restore(cls, snapshot: State | bytes, catalog: Any = None) -> Self:
        """Continue from `snapshot()` or `snapshot_json()`, of this version or an older one."""
        simulation = cls(read_snapshot(cls, snapshot), catalog)
        return simulation._made_with(catalog)

    def _made_with(self, catalog: Any) -> Self:
        if self.catalog is not catalog:  # The game's `__init__` has made something else of it.
            self._given_catalog = catalog
        return self

    def snapshot(self) -> State:
        """A copy of the state, for `restore`."""
        state: State = json.loads(self.snapshot_json())
        return state

    def snapshot_json(self) -> bytes:
        """The state as JSON, for `restore`."""
        state = self._plain_state()
        try:
            return _to_json(state).encode()
        except ENCODING_ERRORS:
            cause = find_unencodable("state", state, _to_json)
            raise SnapshotError(f"{type(self).__name__} cannot be saved: {cause}") from None

    def apply(self, command: Command) -> list[Event]:
        """Apply a command and return its events. Unlike a room, this undoes nothing on failure."""
        self._events = []
        try:
            self.on_command(command)
        finally:
            self._detach_events()
        return self._events

    def step(self) -> list[Event]:
        """Play one tick, and return its events."""
        self._events = []
        self.state["tick"] += 1
        self.on_tick()
        self._detach_events()
        return self._events

    def advance(self, ticks: int) -> list[Event]:
        """Play `ticks` ticks, jumping over the quiet ones."""
        return self.advance_until(ticks, 0, None)

    def advance_until(
        self, ticks: int, until: float, stopwatch: Callable[[], float] | None
    ) -> list[Event]:
        """Like `advance`, but stops after the busy tick in which `stopwatch()` reaches `until`."""
        start = tick = self.state["tick"]
        end = start + ticks
        events = self._events = []
        played = 0
        while tick < end:
            quiet = self.quiet_ticks()
            if not isinstance(quiet, int):
                raise wrong_quiet_ticks(self, quiet)
            tick += quiet + 1 if quiet > 0 else 1
            if tick > end:
                self.state["tick"] = tick = end
                break
            self.state["tick"] = tick
            played += 1
            self.on_tick()
            if self._first_loose_event is not None:
                self._detach_events()
            if stopwatch is not None and stopwatch() >= until:
                break
        self._played_ticks += played
        self._skipped_ticks += tick - start - played
        return events

    def advance_unwatched(self, ticks: int) -> list[Event]:
        """Like `advance`, but returns only the events whose kind is in `effects`."""
        effects = self.effects
        return [event for event in self.advance(ticks) if event[0] in effects]

    def _plain_state(self) -> State:
        return self.state

    def _detach_events(self) -> None:
        """Many ticks are played before their events are read, and must not edit them meanwhile."""
        if (first := self._first_loose_event) is not None:
            self._first_loose_event = None
            self._events[first:] = map(_copied, self._events[first:])

    def _take_tick_counts(self) -> tuple[int, int]:
        """How many ticks `advance` has played and skipped since the last call, for metrics."""
        counts = self._played_ticks, self._skipped_ticks
        self._played_ticks = self._skipped_ticks = 0
        return counts


def _copied(value: Any) -> Any:
    """Only a state's own types can be shared with it, so `deepcopy` would be needlessly slow."""
    kind = type(value)
    if kind is dict:
        return {key: _copied(item) for key, item in value.items()}
    if kind is list or kind is tuple:
        return kind(map(_copied, value))
    return private(map(_copied, value), value.to) if kind is PrivateEvent else value


def has_private_rows(game: type[Simulation]) -> bool:
    return game.view_for is not Simulation.view_for


def read_snapshot(game: type[Simulation], snapshot: State | bytes) -> State:
    """A copy of it, in the game's present version."""
    try:
        if isinstance(snapshot, JsonBytes):
            state = snapshot.parse()
        else:
            state = json.loads(snapshot if isinstance(snapshot, bytes) else json.dumps(snapshot))
    except (ValueError, TypeError, RecursionError) as error:
        raise SnapshotError(f"this {game.__name__} snapshot is not JSON: {error}") from None
    if not isinstance(state, dict):
        raise SnapshotError(f"a {game.__name__} snapshot must be a JSON object")
    migrate(state, game.__name__, game.version, game.migrators)
    return state


def wrong_quiet_ticks(simulation: Simulation, quiet: object) -> TypeError:
    game = type(simulation).__name__
    return TypeError(f"{game}.quiet_ticks must return an int or FOREVER, not {quiet!r}")


# Games subclass `Simulation`, so what only Relica calls is private, behind these functions.


def plain_state(simulation: Simulation) -> State:
    """What a snapshot encodes, with Relica's keys. It may be the state itself, so only read it."""
    return simulation._plain_state()  # noqa: SLF001


def own_attributes(simulation: Simulation) -> frozenset[str]:
    return simulation._own_attributes  # noqa: SLF001


def given_catalog(simulation: Simulation) -> Any:
    return getattr(simulation, "_given_catalog", simulation.catalog)


def restore_like(simulation: Simulation, snapshot: bytes) -> Simulation:
    """Another simulation of the same game and catalog."""
    return type(simulation).restore(snapshot, given_catalog(simulation))


def take_tick_counts(simulation: Simulation) -> tuple[int, int]:
    """How many ticks it has played and skipped since it was last asked."""
    return simulation._take_tick_counts()  # noqa: SLF001


def discard(simulation: Simulation, heir: Simulation | None = None) -> None:
    """Free the state now, whatever cycle or traceback holds the object. `heir` gets its counts."""
    attributes = vars(simulation)
    if heir is not None and "_played_ticks" in attributes:
        vars(heir).update({name: attributes[name] for name in ("_played_ticks", "_skipped_ticks")})
    attributes.clear()
