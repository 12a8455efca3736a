"""Tells whether two releases of a game have the same rules."""

import hashlib
import logging
from collections.abc import Callable, Generator, Iterable
from functools import lru_cache
from types import FunctionType, MethodType
from typing import Any

from relica.runtime.inspection.accidents import Accidents
from relica.runtime.inspection.names import Slot
from relica.runtime.inspection.outline import outline
from relica.runtime.inspection.parts import SCALARS
from relica.runtime.inspection.reachable import ReachableCode
from relica.runtime.inspection.writes import Writes
from relica.sim import Simulation

log = logging.getLogger("relica.rules")

_SORTING_DEPTH = 4
_UNREADABLE = (
    "not all of the rules of %s can be read, so raise its engine_version whenever they change "
    "outside its own methods and its room's hooks"
)


def fingerprint(simulation: type[Simulation], *hooks: Callable[..., Any]) -> str:
    """16 hex digits for the simulation, the hooks, and all of the game's own that they reach.

    It is taken from what is loaded, once for each set of arguments. It is the same in every
    process on one minor version of Python.
    """
    game: type = simulation
    return _fingerprint(game, *hooks)[:16]


@lru_cache(maxsize=1024)
def _fingerprint(simulation: type[Simulation], *hooks: Callable[..., Any]) -> str:
    try:
        return _Digests(ReachableCode(simulation, hooks)).of_rules()
    except Exception:
        log.warning(_UNREADABLE, simulation.__name__, exc_info=True)
    methods = [each for base in simulation.__mro__ for each in vars(base).values()]
    functions = [each.__func__ if type(each) is MethodType else each for each in (*methods, *hooks)]
    outlines = sorted(outline(each.__code__) for each in functions if type(each) is FunctionType)
    return _hash([f"{simulation.version} {simulation.engine_version}", *outlines])


class _Digests:
    """Hashes each object from the digests of its parts."""

    def __init__(self, reach: ReachableCode) -> None:
        self._reach = reach
        self._writes = Writes(reach)
        self._accidents = Accidents(reach)
        self._known: dict[int, str] = {}

    def of_rules(self) -> str:
        reach = self._reach
        room = self._rules_in(sorted(reach.room_slots.values(), key=lambda slot: slot.name))
        # A stack of its own, since tables and chains of calls may be deeper than Python's.
        stack, digest = [self._digest((reach.simulation, reach.hooks, room))], None
        while stack:
            try:
                stack.append(self._digest(stack[-1].send(digest)))
                digest = None
            except StopIteration as finished:
                stack.pop()
                digest = finished.value
        return str(digest)

    def _digest(self, value: Any) -> Generator[Any, Any, str]:
        """Yields each part whose digest it needs."""
        known = self._known
        label, named, items, ordered = self._rules_of(value)
        known[id(value)] = f"circle {label}"
        words = [label]
        for part in (*named, *(items if ordered else sorted(items, key=self._sorting_key))):
            if type(part) in SCALARS:
                words.append(_scalar(part))
            else:
                words.append(known.get(id(part)) or (yield part))
        known[id(value)] = _hash(words)
        return known[id(value)]

    def _rules_of(self, value: Any) -> tuple[str, list[Any], list[Any], bool]:
        """Its parts, without those that would differ in another process or after play."""
        label, slots, items, ordered = self._reach.parts(value)
        return (
            label,
            self._rules_in(slots) if slots else [],
            [] if self._writes.changes_contents(value) else items,
            ordered and not self._accidents.is_unordered(value),
        )

    def _rules_in(self, slots: Iterable[Slot]) -> list[Any]:
        """Names and values in turn."""
        return [
            part
            for slot in slots
            if not self._writes.changes(slot)
            and not self._reach.is_unplayed_sample(slot)
            and not self._accidents.is_accidental(slot)
            for part in (slot.name, slot.value)
        ]

    def _sorting_key(self, value: Any, depth: int = _SORTING_DEPTH) -> str:
        """Puts a set in order before its members have digests, which may depend on that order."""
        if type(value) in SCALARS:
            return _scalar(value)
        label, named, items, ordered = self._rules_of(value)
        if not depth or issubclass(type(value), type):
            return label
        keys = [self._sorting_key(each, depth - 1) for each in items]
        named = [self._sorting_key(each, depth - 1) for each in named]
        return _hash([label, *named, *(keys if ordered else sorted(keys))])


def _scalar(value: Any) -> str:
    return hex(value) if type(value) is int else repr(value)


def _hash(words: list[str]) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="backslashreplace")).hexdigest()
