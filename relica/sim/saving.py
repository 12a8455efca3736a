"""Saves a simulation only if a restore would bring back the very same game."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from relica.sim.catalog import CatalogDict, CatalogList
from relica.sim.migration import SnapshotError, State
from relica.sim.plain import MAX_INT, TOO_LARGE, child_path
from relica.sim.shapes import SCALARS
from relica.sim.simulation import (
    Simulation,
    discard,
    given_catalog,
    own_attributes,
    plain_state,
    restore_like,
)

MAX_DEPTH = 500
"""Half of Python's recursion limit, which the JSON decoder shares with its callers."""

_MIN_INT = -MAX_INT
_SPLIT_CHARACTER = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_AS_RESTORED: dict[type, type] = {CatalogDict: dict, CatalogList: list}

Encoder = Callable[[State], bytes | None]
"""Gives the bytes of `snapshot_json`, or None for a state that `first_unsaveable` objects to."""


def checked_snapshot(simulation: Simulation, encode: Encoder | None = None) -> bytes:
    """`snapshot_json()`, or a `SnapshotError` that names what a restore would change."""
    if type(simulation).snapshot_json is not Simulation.snapshot_json:
        return simulation.snapshot_json()  # An engine with a state of its own answers for it.
    state = plain_state(simulation)
    snapshot = encode(state) if encode else None
    why = None if snapshot else first_unsaveable(state)
    if why is None:
        snapshot = snapshot or simulation.snapshot_json()
        if (why := first_lost_attribute(simulation, snapshot, state)) is None:
            return snapshot
    del snapshot, state  # The traceback would keep them.
    raise SnapshotError(f"{type(simulation).__name__} cannot be saved: {why}")


def first_unsaveable(state: Any, *, floats: bool = True) -> str | None:
    """What in `state` would not come back the same. relica._core.saving is the compiled twin."""
    keys: list[Any] = []
    places: dict[int, tuple[Any, ...]] = {}

    def problem(value: Any) -> str | None:
        kind = type(value)
        is_dict = kind is dict or kind is CatalogDict
        if not (is_dict or kind is list or kind is CatalogList):
            return _scalar_problem(value, floats)
        if id(value) in places and (kind is dict or kind is list):
            first = places[id(value)]
            if tuple(keys[: len(first)]) == first:
                return f"leads back to {_path(first)}; store an id instead"
            return f"is the same object as {_path(first)}, but a restore makes two; copy it"
        if len(keys) >= MAX_DEPTH:
            del keys[1:]
            return f"is nested more than {MAX_DEPTH} deep"
        places[id(value)] = tuple(keys)
        for key, item in value.items() if is_dict else enumerate(value):
            if is_dict and type(key) is not str:
                return f"has the key {key!r:.80}, but JSON keys are strings; use str(key)"
            if type(key) is str and not key.isascii() and (why := _scalar_problem(key, floats)):
                return f"has a key that {why}"
            if type(item) is int and _MIN_INT <= item <= MAX_INT:
                continue
            keys.append(key)
            if why := problem(item):
                return why
            keys.pop()
        return None

    why = problem(state)
    places.clear()  # `problem` refers to itself, so what it reaches waits for the collector.
    return why and f"{_path(keys)} {why}"


def _path(keys: Any) -> str:
    path = "state"
    for key in keys:
        path = child_path(path, key)
    return path


def _scalar_problem(value: Any, floats: bool) -> str | None:
    kind = type(value)
    if value is None or kind is bool:
        return None
    if kind is str:
        if value.isascii() or not _SPLIT_CHARACTER.search(value):
            return None
        return "holds a character as two surrogates, which a restore joins into one"
    if kind is int:
        return None if _MIN_INT <= value <= MAX_INT else TOO_LARGE
    if kind is float:
        if floats and math.isfinite(value):
            return None
        return f"is the float {value!r}; keep integers, in a smaller unit if need be, and use //"
    if hasattr(kind, "__dataclass_fields__"):
        return f"is of type {kind.__name__}, which only a TypedSimulation can save"
    return (
        f"is of type {kind.__name__}, which a snapshot does not keep; "
        "use a dict, list, str, int, bool or None"
    )


def first_lost_attribute(
    simulation: Simulation, snapshot: bytes, state: State | None = None
) -> str | None:
    """An attribute is harmless if a restore makes it again, as `__init__` may from the catalog.

    `state` is the `plain_state` behind the snapshot, if the caller has no more use for it.
    """
    attributes, own = _attributes(simulation), own_attributes(simulation)
    if attributes.keys() <= own:
        return None
    names = []
    for name in (name for name in attributes if name not in own):
        cached = getattr(type(simulation), name, None)
        if not isinstance(cached, cached_property):
            names.append(name)
        elif not _alike(attributes[name], cached.func(simulation), set()):
            return f"self.{name} is cached, and a restore would find another; make it a property"
    if not names:
        return None
    if state and simulation.is_typed:  # It is a copy, from which `__init__` can start at once.
        with suppress(Exception):
            twin = type(simulation)(state, given_catalog(simulation))
            if not _first_unlike(simulation, twin, attributes, names):
                return None
    return _first_unlike(simulation, restore_like(simulation, snapshot), attributes, names)


def _first_unlike(
    simulation: Simulation, twin: Simulation, attributes: dict[str, Any], names: list[str]
) -> str | None:
    compared = {(id(simulation), id(twin))}
    try:
        for name in names:
            if not (
                hasattr(twin, name) and _alike(attributes[name], getattr(twin, name), compared)
            ):
                return f"self.{name} would not survive a restore; keep it in self.state"
        return None
    finally:
        discard(twin)


def _attributes(value: object) -> dict[str, Any]:
    found: Any = object.__getstate__(value)
    if isinstance(found, tuple):  # The class has `__slots__`.
        return {**(found[0] or {}), **found[1]}
    return found or {}


def _alike(one: Any, other: Any, compared: set[tuple[int, int]]) -> bool:
    """Equality, which also looks inside the objects that would only compare their identities."""
    if one is other or (id(one), id(other)) in compared:
        return True
    if _AS_RESTORED.get(type(one), type(one)) is not _AS_RESTORED.get(type(other), type(other)):
        return False
    if isinstance(one, MethodType):
        return one.__func__ is other.__func__
    if isinstance(one, BuiltinMethodType):  # As `state.get` is.
        return one.__name__ == other.__name__ and _alike(one.__self__, other.__self__, compared)
    if isinstance(one, FunctionType):
        return one.__code__ is other.__code__
    if isinstance(one, dict | list | tuple):
        compared.add((id(one), id(other)))
        if isinstance(one, dict):
            return _alike_items(one, other, compared)
        kinds = list(map(type, one))
        if SCALARS.issuperset(kinds) and one == other:
            return kinds == list(map(type, other))
        return len(one) == len(other) and all(
            _alike(item, other_item, compared) for item, other_item in zip(one, other, strict=True)
        )
    kind: Any = type(one)
    if kind.__eq__ is not object.__eq__ and not hasattr(kind, "__dataclass_fields__"):
        return bool(one == other)
    compared.add((id(one), id(other)))
    return _alike_items(_attributes(one), _attributes(other), compared)


def _alike_items(one: dict[Any, Any], other: dict[Any, Any], seen: set[tuple[int, int]]) -> bool:
    return one.keys() == other.keys() and all(_alike(one[key], other[key], seen) for key in one)
