"""Finds what a game changes as it plays, such as a cache, whose contents are therefore no rules."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from relica.runtime.inspection import names
from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.names import ABSENT, Slot, is_a
from relica.runtime.inspection.ownership import Outside, outside_name
from relica.runtime.inspection.parts import SCALARS, SHADOWED
from relica.runtime.inspection.reach import Reach
from relica.runtime.inspection.uses import ITEM, Constant, Use, uses

WRITING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "insert"),
    *("move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault"),
    *("sort", "subtract", "update", "__delitem__", "__setitem__"),
}
_WRITERS_OF_FIRST_ARGUMENT = (
    *("bisect.insort", "heapq.heap", "operator.delitem", "operator.setitem"),
    *("relica.sim.rng.chance", "relica.sim.rng.next_"),
)
_SETTERS = ("builtins.setattr", "builtins.delattr", "builtins.object.__setattr__")


class _AnyInstance(NamedTuple):
    """`self`, where only its class is known."""

    kind: type


class Writes:
    """Follows each shared object into the functions that it is handed to.

    Only a sure write counts, since whatever is written drops out of the fingerprint.
    """

    def __init__(self, reach: Reach) -> None:
        self._ownership = reach.ownership
        self._containers: dict[int, Any] = {}
        self._slots: set[tuple[int, str]] = set()
        self._entered: dict[tuple[int, str, int], Any] = {}
        self._queue: list[tuple[FunctionType, str, Any]] = []
        for function in reach.functions:
            self._enter(function, "", None)
        for room in reach.rooms:
            for hook in reach.hooks:
                self._bind(hook, 0, room)
        for value, slot, _ in reach.found:
            if slot and slot.value is value and is_a(slot.holder, type):
                kinds = (reach.simulation, *reach.rooms, slot.holder)
                kind = next(each for each in kinds if slot.holder in each.__mro__)
                if not is_a(value, staticmethod):
                    self._bind(value, 0, kind if is_a(value, classmethod) else _AnyInstance(kind))
        while self._queue:
            self._read(*self._queue.pop())

    def changes_contents(self, value: Any) -> bool:
        return id(value) in self._containers

    def changes(self, slot: Slot) -> bool:
        return (id(slot.holder), slot.name.removeprefix(SHADOWED)) in self._slots

    def _enter(self, function: FunctionType, parameter: str, value: Any) -> None:
        key = id(function), parameter, id(value.kind if type(value) is _AnyInstance else value)
        if key not in self._entered:
            self._entered[key] = value
            self._queue.append((function, parameter, value))

    def _bind(self, callee: Any, position: int | str, value: Any) -> None:
        """Hands `value` to one of the game's functions, under whatever wraps it."""
        for _ in range(16):
            if type(value) in SCALARS or type(callee) in SCALARS:
                return
            if type(callee) is FunctionType and self._ownership.owns(callee):
                known = parameters(callee.__code__)
                name = position if isinstance(position, str) else (*known[position:], "")[0]
                if name:
                    self._enter(callee, name, value)
            if is_a(callee, property):
                callee = callee.fget
            elif is_a(callee, cached_property):
                callee = callee.func
            elif is_a(callee, classmethod | staticmethod):
                callee = callee.__func__
            elif (callee := names.attribute(callee, "__wrapped__").value) is ABSENT:
                return

    def _read(self, function: FunctionType, parameter: str, given: Any) -> None:
        """With a parameter, looks only at what the function does with `given`."""

        def ends(use: Any, steps: int | None = None) -> list[Slot]:
            if not isinstance(use, Use):
                return []
            if parameter and (use.scope, use.root) == ("local", parameter):
                return self._walk(Slot(None, "", given), use.steps[:steps])
            root = names.root_of(use, function, self._ownership)
            return self._walk(root, use.steps[:steps]) if root else []

        for use in uses(function.__code__):
            involved = (use, *(use.arguments or ()))
            if parameter and not any(isinstance(u, Use) and u.root == parameter for u in involved):
                continue
            if use.assigned and not use.steps:
                self._slots.update(slot.key for slot in ends(use))
            elif use.assigned:
                for owner in ends(use, -1):
                    self._assign(owner.value, use.steps[-1])
            elif callees := ends(use):
                owners = ends(use, -1) if use.steps else []
                if use.steps and use.steps[-1] in WRITING_METHODS:
                    for owner, callee in zip(owners, callees, strict=False):
                        if not is_a(callee.value, FunctionType | classmethod | staticmethod):
                            self._assign(owner.value, ITEM)
                if use.arguments is not None:
                    handed = [[slot.value for slot in ends(each)] for each in use.arguments]
                    for callee in callees:
                        self._call(callee, use, handed)

    def _call(self, callee: Slot, use: Use, handed: list[list[Any]]) -> None:
        target = callee.value
        skipped = int(is_a(callee.holder, type) and not is_a(target, staticmethod))
        if type(target) is MethodType:
            self._bind(target.__func__, 0, target.__self__)
            target, skipped = target.__func__, 1
        elif not is_a(target, FunctionType | type):
            self._bind(names.attribute(target, "__call__").value, 0, target)
        positional = len(handed) - len(use.keywords)
        for index, values in enumerate(handed):
            place = index + skipped if index < positional else use.keywords[index - positional]
            for value in values:
                self._bind(target, place, value)
        name = _library_name(target)
        for first in handed[0] if handed and use.arguments else ():
            if name.startswith(_WRITERS_OF_FIRST_ARGUMENT):
                self._assign(first, ITEM)
            elif name in _SETTERS and isinstance(key := (*use.arguments, None)[1], Constant):
                self._assign(first, str(key.value))

    def _assign(self, owner: Any, step: str) -> None:
        if type(owner) in (_AnyInstance, Outside) or type(owner) in SCALARS:
            return
        if step == ITEM:
            self._containers[id(owner)] = owner
            self._bind(names.attribute(owner, "__setitem__").value, 0, owner)
        else:
            holder = names.attribute(owner, step).holder
            self._slots.add((id(holder if is_a(holder, dict) else owner), step))

    def _walk(self, root: Slot, steps: tuple[str, ...]) -> list[Slot]:
        slot, steps = names.through_modules(root, steps, self._ownership)
        slots = [slot]
        for step in steps:
            slots = [each for slot in slots for each in self._step(slot.value, step)]
        return slots

    def _step(self, owner: Any, step: str) -> Iterator[Slot]:
        kind = owner.kind if type(owner) is _AnyInstance else None
        if step == "__class__":
            yield Slot(None, step, kind or type(owner))
        elif step != ITEM:
            if is_a(owner, type) and not self._ownership.owns(owner):
                yield Slot(None, step, Outside(f"{outside_name(owner)}.{step}"))
                return
            slot = names.attribute(kind or owner, step)
            if is_a(slot.holder, type) and not is_a(slot.value, staticmethod):
                on_class = is_a(slot.value, classmethod) and not is_a(owner, type)
                self._bind(slot.value, 0, (kind or type(owner)) if on_class else owner)
            yield slot
        elif kind is None:
            for method in ("__getitem__", "__missing__"):
                self._bind(names.attribute(owner, method).value, 0, owner)
            if is_a(owner, defaultdict):
                yield Slot(None, step, owner)  # To write to an item is to add it.
            for base in (dict, list, tuple, deque):
                if is_a(owner, base):
                    items = dict.values(owner) if base is dict else base.__iter__(owner)
                    yield from (Slot(None, step, i) for i in items if type(i) not in SCALARS)


def _library_name(target: Any) -> str:
    if type(target) is Outside:
        return target.name
    return outside_name(target).lstrip("_") if is_a(target, FunctionType | type(len)) else ""
