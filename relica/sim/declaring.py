"""Mistakes in a game's class that would otherwise pass in silence, or fail far from their cause."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Collection, Iterator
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
    if name == "step" and "advance" not in vars(game) and not is_relicas:
        yield "would be passed over by advance(); a tick's rules go in on_tick"
    if name == "effects" and isinstance(value, str):
        yield f"must be a tuple of kinds, as in ({value!r},)"
    if name == "effects" and isinstance(value, Collection) and any(map(inspect.isclass, value)):
        yield 'must hold the names that `events` gives its classes, as in ("gold",)'
    if name == "state" and not inspect.isdatadescriptor(value):
        yield "would never be used; add your keys to self.state in on_create"
