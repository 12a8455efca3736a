"""Refuses a game that surely reads the clock or ambient randomness.

`hazards.py` looks for much more, and may guess. This stops a server, so it may not.
"""

import logging
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import FunctionType
from typing import Any, NamedTuple

from relica.errors import SetupError
from relica.runtime.inspection.ambient import CLOCK, DICE, ambient_kind, is_generator
from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.mentions import Mentions
from relica.runtime.inspection.names import Slot
from relica.runtime.inspection.reachable import ReachableCode
from relica.runtime.inspection.uses import Use
from relica.runtime.place import Place
from relica.sim import Simulation

log = logging.getLogger("relica.rules")

_ADVICE = {
    CLOCK: "reads the clock, so {game} would not play the same twice; use self.tick or self.now_ms",
    DICE: "is randomness from outside the state, so {game} would not play the same twice; "
    'use relica.sim.rng on self.state["rng"], or a typed game\'s self.dice',
}
_SEEDERS = ("seed", "setstate")
_MOST_PLACES = 5


class _Reading(NamedTuple):
    """One place where the outside world gets in."""

    place: Place
    name: str
    kind: str


def require_purity(simulation: type[Simulation], *hooks: Callable[..., Any]) -> None:
    """Raises a `SetupError` that names the line, for anything that the game or a hook reaches."""
    game: type = simulation
    if readings := _readings(game, *hooks):
        first = readings[0]
        advice = _ADVICE[first.kind].format(game=simulation.__name__)
        if hooks:
            advice += ", and give settle what it needs in the effect"
        others = [*dict.fromkeys(str(each.place) for each in readings)][1 : _MOST_PLACES + 1]
        also = f" (see also {', '.join(others)})" if others else ""
        raise SetupError(f"{first.place}: {first.name} {advice}{also}")


@lru_cache(maxsize=1024)  # Tests start many servers.
def _readings(simulation: type[Simulation], *hooks: Callable[..., Any]) -> list[_Reading]:
    try:
        search = _Search(ReachableCode(simulation, hooks))
        return sorted({*search.in_code(), *search.in_values(), *search.at_import()})
    except Exception:
        log.warning("%s could not be checked for purity", simulation.__name__, exc_info=True)
        return []


class _Search:
    """Looks at the names that the game uses, at what its tables hold, and at how they were made."""

    def __init__(self, reach: ReachableCode) -> None:
        self._reach = reach
        self._mentions = Mentions(reach)
        self._uses = [use for use, _ in self._mentions.uses]
        self._seeds = any(use.steps[-1] in _SEEDERS for use in self._uses if use.steps)

    def in_code(self) -> Iterator[_Reading]:
        for place, name, use, slot, code in self._mentions.in_code():
            kind = None if use.aliased or use.assigned else ambient_kind(name, use)
            is_seeded = name.endswith((".Random", ".RandomState")) and any(
                seeder in code.co_names for seeder in _SEEDERS
            )
            if kind and not is_seeded and not self._is_always_given(slot):
                yield _Reading(place, name, kind)

    def in_values(self) -> Iterator[_Reading]:
        """`CLOCKS = {"wall": time.time}`, or a generator that all rooms share."""
        for name, slot in self._mentions.in_tables():
            if kind := ambient_kind(name, None):
                yield _Reading(self._mentions.first_use(slot.name), name, kind)
        for value, held_in in self._reach.found:
            if held_in and is_generator(value):
                is_seedable = self._seeds and type(value).__name__ not in ("SystemRandom", "Dice")
                is_named = held_in.value is value or not callable(held_in.value)
                if is_named and not is_seedable and not self._is_always_given(held_in):
                    yield _Reading(self._mentions.first_use(held_in.name), held_in.name, DICE)

    def at_import(self) -> Iterator[_Reading]:
        """`STARTED = time.time()` is another number after each restart."""
        for place, name, use, slot, code in self._mentions.at_import():
            kind = name and use.arguments is not None and ambient_kind(name, use)
            if not kind or "seed" in code.co_names or is_generator(slot.value):
                continue
            if self._reach.is_told_by_value(slot.value) and not self._is_always_given(slot):
                yield _Reading(place, name, kind)

    def _is_always_given(self, slot: Slot) -> bool:
        """Whether it is a default argument that no call in the game leaves to its default."""
        function = slot.holder
        if type(function) is not FunctionType or slot.name not in parameters(function.__code__):
            return False
        known = parameters(function.__code__)
        position = known.index(slot.name) - (known[0] in ("self", "cls"))
        calls = [use for use in self._uses if _last_name(use) == function.__name__]
        return bool(calls) and all(
            slot.name in use.keywords or len(use.arguments or ()) - len(use.keywords) > position
            for use in calls
        )


def _last_name(use: Use) -> str:
    return use.steps[-1] if use.steps else use.root
