"""Loads a twin module, and carries objects between it and the source."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import CellType, FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from relica.runtime.built.tracebacks import MODULE
from relica.runtime.built.translation.program import HOST, TWINS_OWN, Program
from relica.runtime.built.translation.values import python_source
from relica.sim import Simulation, dice, rng
from relica.sim.catalog import CatalogDict, CatalogList
from relica.sim.declaration import declaration
from relica.sim.privacy import PrivateEvent

_MOST_CATALOGS = 16
_NOT_COPIED = (*TWINS_OWN, "_events")  # Each call begins a new list of events.
_UNCHANGING = (bytes, frozenset, range, complex, CatalogDict, CatalogList)


class Shared(NamedTuple):
    """What all rooms under one catalog have in common, by id: its twins, and their sources."""

    twins: dict[int, Any]
    sources: dict[int, Any]
    catalog: Any


@dataclass(slots=True)
class Turn:
    """A twin that plays in a simulation's place."""

    twin: Any
    shared: Shared


class Link:
    """A loaded build of `program`."""

    def __init__(self, program: Program, file: Path) -> None:
        self.program = program
        self.names: dict[str, Any] = {}
        self._inwards: dict[type, Any] = {}
        self._outwards: dict[type, Any] = {}
        self._constants = Shared({}, {}, None)
        self._catalogs: dict[int, Shared] = {}
        loader = ExtensionFileLoader(MODULE, str(file))
        modules: dict[str, Any] = sys.modules
        modules[HOST] = SimpleNamespace(given=self._given, link=self._link, origin=program.origin)
        try:
            loader.exec_module(loader.create_module(ModuleSpec(MODULE, loader, origin=str(file))))
        finally:
            del modules[HOST]
            modules.pop(MODULE, None)

    def into_twin(self, simulation: Simulation) -> Turn:
        """A twin of it, which has nothing in common with it that a tick can change."""
        self.names["_begin"]()
        catalog = simulation.catalog
        if (shared := self._catalogs.get(id(catalog))) is None:
            shared = Shared(dict(self._constants.twins), dict(self._constants.sources), catalog)
            self._translate(catalog, shared)
            if len(self._catalogs) >= _MOST_CATALOGS:
                del self._catalogs[next(iter(self._catalogs))]
            self._catalogs[id(catalog)] = shared
        crossing = self._crossing(self._inwards, shared.twins, self._special_inwards)
        layout = self._game_layout
        twin = crossing.note(simulation, layout.new(layout.kind))
        twin.has_stepped = False
        return Turn(crossing.fill(simulation, twin, layout), shared)

    def out_of_twin(self, turn: Turn, simulation: Simulation) -> dict[str, Any]:
        """The attributes that `simulation` would have, had it played in the twin's place."""
        self.names["_begin"]()
        twin = turn.twin
        crossing = self._crossing(self._outwards, turn.shared.sources, self._special_outwards)
        crossing.note(twin, simulation)
        return dict(vars(crossing.fill(twin, SimpleNamespace(), self._game_layout)))

    def _crossing(self, *arguments: Any) -> Any:
        return self.names["_Crossing"](*arguments)

    # Called by the module, as it loads.

    def _given(self, number: int) -> Any:
        value, is_translated = self.program.given[number]
        if not self.names:  # It is a parameter's default, which is wanted before there are twins.
            return value
        return self._translate(value, self._constants) if is_translated else value

    def _link(self, names: dict[str, Any]) -> None:
        self.names = names
        names["_begin"]()
        program, constants, layout = self.program, self._constants, names["_Layout"]
        pairs = [
            *((source, self.names[twin.name]) for source, twin in program.twins.items()),
            *((source, self.names[name]) for source, name in program.functions.items()),
            (declaration, lambda _: SimpleNamespace(plain_event=self._plain_event)),
        ]
        constants.twins.update((id(source), twin) for source, twin in pairs)
        constants.sources.update((id(twin), source) for source, twin in reversed(pairs))
        twins = program.distinct_twins()
        for twin in twins:
            source, kind = twin.source, self.names[twin.name]
            kind.__name__, kind.__qualname__ = source.__name__, source.__qualname__
            held = tuple(name for name in twin.all_attributes() if name not in _NOT_COPIED)
            if twin is program.simulation:
                self._game_layout = layout(source, kind, held, False)
            else:
                self._inwards[source] = layout(source, kind, held, twin.is_frozen)
                self._outwards[kind] = layout(kind, source, held, twin.is_frozen)
        if dice.Dice in program.twins:
            del self._outwards[self.names[program.twins[dice.Dice].name]]
        for twin in twins:
            for name, value in twin.left_to_python():
                # Only `getattr` can come to one that no compiled code names.
                with suppress(*(() if name in twin.wanted else [TypeError])):
                    setattr(names[twin.name], name, self._translate(value, constants))

    def _plain_event(self, event: Any, extra: tuple[Any, ...]) -> Any:
        crossing = self._crossing(self._outwards, {}, self._special_outwards)
        return declaration(self.program.game).plain_event(crossing.copy(event), extra)

    # Copying.

    def _translate(self, value: Any, shared: Shared) -> Any:
        """Unlike a state, it is copied once, and only where it holds something that has a twin."""
        special = partial(self._special_constant, shared)
        keeps = partial(self._is_same_on_both_sides, shared)
        crossing = self._crossing(self._inwards, shared.twins, special, keeps)
        made = crossing.copy(value)
        for original in crossing.originals:
            twin = shared.twins[id(original)] = crossing.made[id(original)]
            shared.sources[id(twin)] = original
            if twin is original:  # So are its parts, which a state may come to hold.
                for part in self._all_parts(original):
                    shared.twins[id(part)] = shared.sources[id(part)] = part
        return made

    def _all_parts(self, value: Any) -> list[Any]:
        found, seen = [value], {id(value)}
        for each in found:
            for part in self.program.values.parts(each):
                if type(part) not in (int, str) and id(part) not in seen:
                    seen.add(id(part))
                    found.append(part)
        return found

    def _is_same_on_both_sides(self, shared: Shared, value: Any) -> bool:
        return not any(
            shared.twins.get(id(part), part) is not part
            or type(part) in self._inwards
            or python_source(part) is not part
            or (type(part) in (FunctionType, ModuleType) and self._is_the_games(part))
            for part in self._all_parts(value)
        )

    def _is_the_games(self, value: Any) -> bool:
        """Or one that a decorator made for a class of the game's, which its closure then holds."""
        if self.program.values.owns(value):
            return True
        cells = getattr(value, "__closure__", None) or ()
        return any(type(cell.cell_contents) is type for cell in cells)

    def _special_constant(self, shared: Shared, value: Any, crossing: Any) -> Any:
        copy: Callable[[Any], Any] = crossing.copy
        kind, translate = type(value), partial(self._translate, shared=shared)
        if kind is FunctionType:
            return _with_twins(value, _TwinGlobals(value.__globals__, translate), crossing)
        if kind is ModuleType:
            return _TwinModule(value, translate)
        if kind in (CatalogDict, MappingProxyType):
            return kind({copy(key): copy(item) for key, item in value.items()})
        if kind is CatalogList:
            return kind(map(copy, value))
        if kind in (set, frozenset):
            items = [copy(each) for each in value]
            has_an_order = list(map(hash, items)) == list(map(hash, value))  # Not by addresses.
            return self.names["_set_like"](value, items) if has_an_order else kind(items)
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return kind._make(map(copy, value))
        if kind in (staticmethod, classmethod):
            return kind(copy(value.__func__))
        if kind is property:
            return property(copy(value.fget), copy(value.fset), copy(value.fdel))
        if kind is MethodType:
            return MethodType(copy(value.__func__), copy(value.__self__))
        if kind is partial:
            return partial(copy(value.func), *copy(value.args), **copy(value.keywords))
        if python_source(value) is not value:
            return shared.twins.get(id(python_source(value)), value)
        raise TypeError(f"a {kind.__name__} cannot hold compiled classes or functions")

    def _special_inwards(self, value: Any, crossing: Any) -> Any:
        if type(value) is rng.Dice and dice.Dice in self._inwards:
            return self._constants.twins[id(dice.Dice)](value.words())
        return self._special_outwards(value, crossing)

    def _special_outwards(self, value: Any, crossing: Any) -> Any:
        kind = type(value)
        if kind is rng.Dice or kind is self._constants.twins.get(id(dice.Dice)):
            return rng.Dice(value.words())
        if isinstance(value, (*_UNCHANGING, Enum, PrivateEvent)):
            return value
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return kind._make(map(crossing.copy, value))
        raise TypeError(f"a build cannot hold a {kind.__name__} in a game's state")


class _TwinGlobals(dict[str, Any]):
    """A module of the game's, as the functions that are left to Python see it."""

    def __init__(self, home: dict[str, Any], translate: Callable[[Any], Any]) -> None:
        super().__init__({name: home.get(name) for name in ("__name__", "__package__")})
        self._home, self._translate = home, translate

    def __missing__(self, name: str) -> Any:
        return self._translate(self._home[name])


class _TwinModule:
    """The same, where they say `module.name`."""

    def __init__(self, module: ModuleType, translate: Callable[[Any], Any]) -> None:
        self.__module, self.__translate = module, translate

    def __getattr__(self, name: str) -> Any:
        return self.__translate(getattr(self.__module, name))


def _with_twins(function: FunctionType, names: _TwinGlobals, crossing: Any) -> FunctionType:
    """The same bytecode, with twins in its globals, closure and defaults."""
    cells = function.__closure__ or ()
    closure = tuple(CellType() for _ in cells)
    made = FunctionType(function.__code__, names, closure=closure)
    crossing.note(function, made)
    for cell, original in zip(closure, cells, strict=True):
        cell.cell_contents = crossing.copy(original.cell_contents)
    made.__defaults__ = crossing.copy(function.__defaults__)
    made.__kwdefaults__ = crossing.copy(function.__kwdefaults__)
    return made
