"""Mistakes in a game's class that would otherwise pass in silence, or fail far from their cause."""

import dataclasses
import dis
import inspect
import sys
from collections.abc import Callable, Collection, Iterator
from types import CodeType
from typing import Any

NOT_TYPED = "has a class as its state, so it must be a TypedSimulation"

_HOOKS = {
    "__init__": ("self", "state", "catalog"),
    "load_catalog": ("cls", "data"),
    "on_create": ("self", "options"),
    "on_command": ("self", "command"),
    "on_tick": ("self",),
    "quiet_ticks": ("self",),
    "view": ("self",),
    "view_for": ("self", "player"),
    "sample": ("cls", "seed"),
}
_BY_BARE_LETTERS = {name.replace("_", ""): name for name in (*_HOOKS, "engine_version")}
_COUNTERS = ("tick", "seq", "now_ms")
_KEPT = frozenset(("tick", "seq", "room_id", "start_time_ms"))


def check_declaration(game: Any) -> None:
    if not game.is_typed and dataclasses.is_dataclass(own_annotations(game).get("state")):
        raise TypeError(f"{game.__name__} {NOT_TYPED}")
    for name, value in vars(game).items():
        for mistake in _mistakes(game, name, value):
            raise TypeError(f"{game.__name__}.{name} {mistake}")


def signature(function: Callable[..., object], follow_wrapped: bool = True) -> inspect.Signature:
    """Since Python 3.14, an annotation may name what only type checkers import."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(
            function, follow_wrapped=follow_wrapped, annotation_format=Format.FORWARDREF
        )
    return inspect.signature(function, follow_wrapped=follow_wrapped)


def own_annotations(kind: type) -> dict[str, object]:
    """Those of a class's own body. One that names what only type checkers import is its text."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format, get_annotations

        found = get_annotations(kind, format=Format.FORWARDREF)
        return {name: getattr(each, "__forward_arg__", each) for name, each in found.items()}
    return inspect.get_annotations(kind)


def _mistakes(game: type, name: str, value: object) -> Iterator[str]:
    meant = _BY_BARE_LETTERS.get(name.lower(), name)
    if meant != name and meant[0] != "_" and name[0].islower():
        yield f"would never be used; name it {meant}"
    if name in _HOOKS and inspect.iscoroutinefunction(getattr(game, name)):
        yield "cannot be async: a simulation waits for nothing"
    if name in _HOOKS and inspect.isfunction(value):
        parameters = _HOOKS[name]
        if parameters[0] == "cls":
            yield "needs @classmethod"
        try:
            signature(value, follow_wrapped=False).bind(*parameters)
        except TypeError:
            yield f"must take ({', '.join(parameters)})"
    is_relicas = "is_typed" in vars(game)  # `TypedSimulation` has counters and a loop of its own.
    if name in _COUNTERS and not inspect.isdatadescriptor(value) and not is_relicas:
        yield f"would hide self.{name}, which Relica keeps; a tick's rules go in on_tick"
    if getattr(game, "is_typed", False) and not is_relicas and inspect.isfunction(value):
        for kept in _assigned_on_self(value.__code__):
            if name in _HOOKS or _is_used_by(game, name):  # Else it is for what drives the game.
                yield f"sets self.{kept}, which Relica keeps; give the state a field of your own"
    if name == "step" and "advance" not in vars(game) and not is_relicas:
        yield "would be passed over by advance(); a tick's rules go in on_tick"
    if name == "effects" and isinstance(value, str):
        yield f"must be a tuple of kinds, as in ({value!r},)"
    if name == "effects" and isinstance(value, Collection) and any(map(inspect.isclass, value)):
        yield 'must hold the names that `events` gives its classes, as in ("gold",)'
    if name == "state" and not inspect.isdatadescriptor(value):
        yield "would never be used; add your keys to self.state in on_create"


def _is_used_by(game: type, name: str) -> bool:
    members = (each for base in game.__mro__ for each in vars(base).values())
    return any(name in each.__code__.co_names for each in members if inspect.isfunction(each))


def _assigned_on_self(code: CodeType) -> Iterator[str]:
    """Which of Relica's attributes it sets. A property to guard them would slow every tick."""
    if not _KEPT.isdisjoint(code.co_names):
        on_self, after_copy = False, False
        for step in dis.get_instructions(code):
            is_set = step.opname == "STORE_ATTR" or after_copy  # `+=` copies `self`, then reads.
            if on_self and is_set and step.argval in _KEPT:
                yield step.argval
            after_copy = on_self and step.opname == "COPY"
            last = step.argval[-1] if type(step.argval) is tuple and step.argval else step.argval
            is_self = last == "self" and ("LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF")
            on_self = after_copy or is_self
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _assigned_on_self(inner)
