"""Tells whether two releases of a game have the same rules."""

import hashlib
from collections.abc import Callable, Generator
from functools import lru_cache
from typing import Any

from relica.runtime.inspection.parts import SCALARS
from relica.runtime.inspection.reach import Reach
from relica.runtime.inspection.writes import Writes
from relica.sim import Simulation

_SORTING_DEPTH = 4


def fingerprint(simulation: type[Simulation], *hooks: Callable[..., Any]) -> str:
    """16 hex digits for the simulation, the hooks, and all of the game's own that they reach.

    It is taken from what is loaded, once for each set of arguments. It is the same in every
    process on one minor version of Python.
    """
    try:
        hash(hooks)
    except TypeError:
        return _fingerprint.__wrapped__(simulation, hooks)
    return _fingerprint(simulation, hooks)


@lru_cache(maxsize=1024)
def _fingerprint(simulation: type[Simulation], hooks: tuple[Callable[..., Any], ...]) -> str:
    reach = Reach(simulation, hooks)
    return _Digests(reach).of_rules()[:16]


class _Digests:
    """Hashes each object from the digests of its parts."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._writes = Writes(reach)
        self._known: dict[int, str] = {}

    def of_rules(self) -> str:
        reach = self._reach
        slots = sorted(reach.room_slots.values(), key=lambda slot: slot.name)
        room = [(slot.name, slot.value) for slot in slots if not self._writes.changes(slot)]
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
        label, children = self._children(value)
        known[id(value)] = f"circle {_hash([label])}"
        words = [label]
        for child in children:
            if type(child) in SCALARS:
                words.append(_scalar(child))
            else:
                words.append(known.get(id(child)) or (yield child))
        known[id(value)] = _hash(words)
        return known[id(value)]

    def _children(self, value: Any) -> tuple[str, list[Any]]:
        reach, writes = self._reach, self._writes
        label, slots, items, ordered = reach.parts(value)
        children: list[Any] = []
        for slot in slots:
            if not writes.changes(slot) and not reach.is_unplayed_sample(slot):
                children += slot.name, slot.value
        if not writes.changes_contents(value):
            children += items if ordered else sorted(items, key=self._sorting_key)
        return label, children

    def _sorting_key(self, value: Any, depth: int = _SORTING_DEPTH) -> str:
        if type(value) in SCALARS:
            return _scalar(value)
        label, slots, items, ordered = self._reach.parts(value)
        if not depth or self._writes.changes_contents(value) or isinstance(value, type):
            return label
        kept = [slot.value for slot in slots if not self._writes.changes(slot)]
        keys = [self._sorting_key(each, depth - 1) for each in (*kept, *items)]
        return _hash([label, *(keys if ordered else sorted(keys))])


def _scalar(value: Any) -> str:
    return hex(value) if type(value) is int else repr(value)


def _hash(words: list[str]) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="backslashreplace")).hexdigest()
