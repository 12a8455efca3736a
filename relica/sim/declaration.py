"""The classes that a `TypedSimulation` declares, and the doors between them and plain data."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar

from relica.sim.annotations import ShapeReader
from relica.sim.catalog import read_only
from relica.sim.codec import Codec
from relica.sim.migration import SnapshotError, State
from relica.sim.records import Record
from relica.sim.rng import Dice
from relica.sim.shapes import Mismatch
from relica.sim.simulation import Command, Event, Refused, Simulation

Result = TypeVar("Result")


@dataclasses.dataclass
class Header:
    """Relica's own keys, which come first in a snapshot."""

    version: int
    room_id: str
    start_time_ms: int
    tick: int
    seq: int
    rng: list[int]


_HEADER = Codec(ShapeReader(is_saved=True).shape(Header, Header, ""), "state")
_HEADER_KEYS = frozenset(field.name for field in dataclasses.fields(Header))


class Declaration:
    """Read when a game is first used, as its annotations may name classes that come later."""

    def __init__(self, game: Any) -> None:
        self._game = game
        self._name = game.__name__
        self._saved, self._given = ShapeReader(is_saved=True), ShapeReader(is_saved=False)
        self._state = self._state_record()
        self._state_codec = Codec(self._state, "state")
        self._commands = {
            name: Codec(self._given.shape(kind, game, f"commands[{name!r}]"), "payload")
            for name, kind in self._table("commands").items()
            if kind is not None
        }
        records = {kind: self._event_record(kind) for kind in self._table("events")}
        self._events = {
            kind: (tuple(record.fields), Codec(record, record.name))
            for kind, record in records.items()
        }
        self._kinds = {record.kind: kind for kind, record in records.items()}
        if len(self._kinds) < len(self._events):
            raise TypeError(f"{self._name}.events gives one class two names; make a class for each")

    def _state_record(self) -> Record:
        shape = self._saved.attribute(self._game, "state")
        if not isinstance(shape, Record):
            raise TypeError(f"{self._name} must name a dataclass as its state: `state: World`")
        for name in shape.fields:
            if name in _HEADER_KEYS:
                raise TypeError(f"{shape.name}.{name} has a name that Relica saves; choose another")
        return shape

    def _table(self, name: str) -> Mapping[str, Any]:
        table = getattr(self._game, name)
        if not isinstance(table, Mapping) or not all(type(key) is str for key in table):
            raise TypeError(f'{self._name}.{name} must map names to classes: {{"dig": Dig}}')
        return table

    def _event_record(self, kind: str) -> Record:
        shape = self._given.shape(self._game.events[kind], self._game, f"events[{kind!r}]")
        if not isinstance(shape, Record):
            raise TypeError(f"{self._name}.events[{kind!r}] must be a dataclass")
        return shape

    @cached_property
    def _catalog(self) -> Codec | None:
        """A game with a `load_catalog` of its own may declare any class."""
        shape = self._given.attribute(self._game, "catalog")
        return Codec(shape, "catalog") if shape else None

    def classes(self) -> list[type]:
        """All that Relica may make for the game, though its own code never names them."""
        if getattr(self._game.load_catalog, "__module__", "") == "relica.sim.typed":
            self._catalog  # noqa: B018
        return [*self._saved.records, *self._given.records]

    def load_catalog(self, data: Any) -> Any:
        return self._catalog.load(data) if self._catalog else data

    def load_state(self, saved: State) -> tuple[Header, Dice, Any]:
        """The last is None for a new game whose `on_create` has yet to make its state."""
        own = {key: value for key, value in saved.items() if key not in _HEADER_KEYS}
        try:
            kept = {key: value for key, value in saved.items() if key in _HEADER_KEYS}
            header = _HEADER.load(kept)
            dice = Dice(header.rng)
        except ValueError as error:
            raise SnapshotError(f"this {self._name} snapshot is not valid: {error}") from None
        is_new = not (own or header.tick or header.seq)
        if is_new and any(field.is_required for field in self._state.fields.values()):
            return header, dice, None
        try:
            return header, dice, self._state_codec.load(own)
        except Mismatch as mismatch:
            raise SnapshotError(
                f"this {self._name} snapshot does not fit its classes: {mismatch}; "
                "if they have changed, raise version and add a migrator"
            ) from None

    def dump_state(self, simulation: Any) -> State:
        header = {
            "version": simulation.version,
            "room_id": simulation.room_id,
            "start_time_ms": simulation.start_time_ms,
            "tick": simulation.tick,
            "seq": simulation.seq,
            "rng": simulation.dice.words(),
        }
        if not hasattr(simulation, "state"):
            why = f"it has no state; set self.state = {self._state.name}(...) in on_create"
        else:
            try:
                header.update(self._state_codec.dump(simulation.state))
                return header
            except Mismatch as mismatch:
                why = str(mismatch)
        raise SnapshotError(f"{self._name} cannot be saved: {why}")

    def typed_command(self, command: Command) -> Command:
        """Its payload is a new object, even if one was given, so the state may keep it."""
        codec, data = self._commands.get(command.name), command.payload
        if codec is None:
            return command
        try:
            if data is None and isinstance(codec.shape, Record):
                data = {}
            return command._replace(payload=codec.load(as_data(data)))
        except Mismatch as mismatch:
            raise Refused("invalid", f"bad payload for {command.name}: {mismatch}") from None

    def plain_event(self, event: object, extra: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
        """Its kind and its values."""
        kind = self._kinds.get(type(event))
        if kind is None or extra:
            name = type(event).__name__
            raise TypeError(
                f"emit takes a kind and its values, or one object of a class in "
                f'{self._name}.events, as in {{"{name.lower()}": {name}}}'
            )
        return kind, tuple(self._events[kind][1].dump(event).values())

    def typed_event(self, event: Event) -> Any:
        if event[0] not in self._events:
            return event
        names, codec = self._events[event[0]]
        if len(event) - 3 > len(names):
            raise TypeError(f"an event {event[0]!r} has more values than a {codec.shape.name}")
        return codec.load(dict(zip(names, event[3:], strict=False)))


_DECLARATIONS: dict[type, Declaration] = {}


def declaration(game: type) -> Declaration:
    if game not in _DECLARATIONS:
        _DECLARATIONS[game] = Declaration(game)
    return _DECLARATIONS[game]


def shared_catalog(game: type[Simulation], data: Any) -> Any:
    """The catalog as rooms get it: loaded, and read-only."""
    if game.is_typed:
        declaration(game)  # Its mistakes show now, and not when the first room is made.
    return read_only(game.load_catalog(data), records=game.is_typed)


def with_typed_effects(
    game: type[Simulation], hook: Callable[..., Result]
) -> Callable[..., Result]:
    """`hook`, given its first argument as an object if the game has a class for that event."""
    if not (game.is_typed and game.events):  # type: ignore[attr-defined]
        return hook
    typed_event = declaration(game).typed_event
    return lambda effect, *others: hook(typed_event(effect), *others)


def as_data(value: Any) -> Any:
    """A payload as JSON data, if it is or holds objects of a game's classes."""
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(type(value)):
        fields = dataclasses.fields(value)
        return {each.name: as_data(getattr(value, each.name)) for each in fields if each.init}
    if isinstance(value, dict):
        return {as_data(key): as_data(item) for key, item in value.items()}
    return [as_data(item) for item in value] if isinstance(value, list | tuple) else value


def refuse_loose_objects(kind: str, values: Iterable[Any]) -> None:
    """An object of the state's would go on changing before its event was sent or paid."""
    for value in values:
        if isinstance(value, dict | list | tuple):
            refuse_loose_objects(kind, value.values() if isinstance(value, dict) else value)
        elif dataclasses.is_dataclass(value):
            raise TypeError(
                f"the event {kind!r} holds a {type(value).__name__}; "
                "give the event a class in `events`, and emit an object of that"
            )
