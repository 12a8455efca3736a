"""Refuses a game that surely reads the clock or ambient randomness.

`relica check` looks for much more, and may guess. This stops a server, so it may not.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from relica.errors import SetupError
from relica.runtime.inspection.ambient import CLOCK, DICE, ambient_kind, is_generator, public_name
from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.names import Link, Slot, is_a
from relica.runtime.inspection.origins import Origins, is_data
from relica.runtime.inspection.ownership import Outside
from relica.runtime.inspection.reach import Reach
from relica.runtime.inspection.uses import Use, uses
from relica.sim import Simulation

log = logging.getLogger("relica.rules")

_ADVICE = {
    CLOCK: "reads the clock, so {game} would not play the same twice; use self.tick or self.now_ms",
    DICE: "is randomness from outside the state, so {game} would not play the same twice; "
    'use relica.sim.rng on self.state["rng"]',
}
_SEEDERS = ("seed", "setstate")
_MOST_PLACES = 5


class _Reading(NamedTuple):
    """One place where the outside world gets in."""

    file: str
    line: int
    name: str
    kind: str

    @property
    def place(self) -> str:
        path, here = Path(self.file), Path.cwd()
        return f"{path.relative_to(here) if path.is_relative_to(here) else path}:{self.line}"


def require_purity(simulation: type[Simulation], *hooks: Callable[..., Any]) -> None:
    """Raises a `SetupError` that names the line, for anything that the game or a hook reaches."""
    game: type = simulation
    if readings := _readings(game, *hooks):
        first = readings[0]
        advice = _ADVICE[first.kind].format(game=simulation.__name__)
        if hooks:
            advice += ", and give settle what it needs in the effect"
        others = [*dict.fromkeys(each.place for each in readings)][1 : _MOST_PLACES + 1]
        also = f" (see also {', '.join(others)})" if others else ""
        raise SetupError(f"{first.place}: {first.name} {advice}{also}")


@lru_cache(maxsize=1024)  # Tests start many servers.
def _readings(simulation: type[Simulation], *hooks: Callable[..., Any]) -> list[_Reading]:
    try:
        search = _Search(Reach(simulation, hooks))
        return sorted({*search.in_code(), *search.in_values(), *search.at_import()})
    except Exception:
        log.warning("%s could not be checked for purity", simulation.__name__, exc_info=True)
        return []


class _Search:
    """Looks at the names that the game uses, at what its tables hold, and at how they were made."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._uses = [(use, each) for each in reach.functions for use in uses(each.__code__)]
        self._seeds = any(use.steps[-1] in _SEEDERS for use, _ in self._uses if use.steps)

    def in_code(self) -> Iterator[_Reading]:
        for function in self._reach.functions:
            for use, link in self._reach.linker.links(function).items():
                name = public_name(link)
                kind = None if use.aliased or use.assigned else ambient_kind(name, use)
                if not kind or self._is_always_given(link.slot):
                    continue
                if name.endswith((".Random", ".RandomState")) and self._is_seeded_in(function):
                    continue
                file, line = function.__code__.co_filename, use.line
                owner = next((s for v, s in self._reach.found if v is function and s), None)
                if owner and file == "<string>" and is_dataclass(owner.holder):
                    file, line = self._first_mention(getattr(owner.holder, "__name__", ""))
                yield _Reading(file, line, name, kind)

    def in_values(self) -> Iterator[_Reading]:
        """`CLOCKS = {"wall": time.time}`, or a generator that all rooms share."""
        for value, slot in self._reach.found:
            if slot is None or type(value) is Outside:
                continue
            if is_generator(value):
                is_seedable = self._seeds and type(value).__name__ != "SystemRandom"
                is_named = slot.value is value or not callable(slot.value)
                if is_named and not is_seedable and not self._is_always_given(slot):
                    yield _Reading(*self._first_mention(slot.name), slot.name, DICE)
            elif slot.value is not value or is_a(slot.holder, type):
                name = public_name(Link(Slot(None, "", value), ()))
                if kind := ambient_kind(name, None):
                    yield _Reading(*self._first_mention(slot.name), name, kind)

    def at_import(self) -> Iterator[_Reading]:
        """`STARTED = time.time()` is another number after each restart."""
        origins = Origins(self._reach.linker)
        slots = {slot.key: slot for _, slot in self._reach.found if slot and is_data(slot.value)}
        for slot in slots.values():
            if is_generator(slot.value) or not self._reach.is_told_by_value(slot.value):
                continue
            for use, link, code in origins.of(slot):
                if link and use.arguments is not None and "seed" not in code.co_names:
                    name = public_name(link)
                    if (kind := ambient_kind(name, use)) and not self._is_always_given(slot):
                        yield _Reading(code.co_filename, use.line, name, kind)

    def _is_seeded_in(self, function: FunctionType) -> bool:
        return any(name in function.__code__.co_names for name in _SEEDERS)

    def _is_always_given(self, slot: Slot) -> bool:
        """Whether it is a default argument that no call in the game leaves to its default."""
        function = slot.holder
        if type(function) is not FunctionType or slot.name not in parameters(function.__code__):
            return False
        known = parameters(function.__code__)
        position = known.index(slot.name) - (known[0] in ("self", "cls"))
        calls = [use for use, _ in self._uses if _last_name(use) == function.__name__]
        return bool(calls) and all(
            slot.name in use.keywords or len(use.arguments or ()) - len(use.keywords) > position
            for use in calls
        )

    def _first_mention(self, name: str) -> tuple[str, int]:
        for use, function in self._uses:
            if name == use.root or name in use.steps:
                return function.__code__.co_filename, use.line
        first = next((each.__code__ for each in self._reach.functions), None)
        return (first.co_filename, first.co_firstlineno) if first else (name, 0)


def _last_name(use: Use) -> str:
    return use.steps[-1] if use.steps else use.root
