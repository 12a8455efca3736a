"""The code and data that playing a game can come to, and the part of its room that it reads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from relica.runtime.inspection import names
from relica.runtime.inspection.bytecode import nested, parameters
from relica.runtime.inspection.names import Slot, is_a
from relica.runtime.inspection.ownership import Ownership
from relica.runtime.inspection.parts import SCALARS, SHADOWED, Parts, members, parts_of
from relica.runtime.inspection.uses import Use, uses
from relica.sim import Simulation

_LOOKUPS = frozenset(("getattr", "vars", "dir", "__dict__", "attrgetter", "methodcaller"))


class Found(NamedTuple):
    """Something reached, and the slot and the function that it was last reached through."""

    value: Any
    slot: Slot | None
    user: FunctionType | None


class Reach:
    """Follows a simulation and its room's hooks through the game's own modules.

    A member of a class is followed only once some code that was reached has said its name.
    """

    def __init__(self, simulation: type[Simulation], hooks: Sequence[Callable[..., Any]]) -> None:
        self.simulation = simulation
        owners = [hook.__self__ for hook in hooks if type(hook) is MethodType]
        self.rooms = list(dict.fromkeys(filter(_is_class, owners)))
        homes = [*simulation.__mro__, *(base for room in self.rooms for base in room.__mro__)]
        self.ownership = Ownership(str(each.__module__) for each in homes)
        self.hooks = [self._unbound(hook) for hook in hooks]
        self.found: list[Found] = []
        self.functions: list[FunctionType] = []
        self.room_slots: dict[tuple[int, str], Slot] = {}
        self._parts: dict[int, tuple[Any, Parts]] = {}
        self._seen: set[int] = set()
        self._queue: deque[Found] = deque()
        self._waiting: list[Found] = []
        self._said: set[str] = set()
        self._strings: set[str] = set()

        self._follow([Found(hook, None, None) for hook in self.hooks])
        while wanted := [s for s in self._read_of_rooms() if s.key not in self.room_slots]:
            self.room_slots |= {slot.key: slot for slot in wanted}
            self._follow([Found(slot.value, slot, None) for slot in wanted])
        self._follow([Found(simulation, None, None)])

    def parts(self, value: Any) -> Parts:
        if id(value) not in self._parts:
            is_room = any(value is base for room in self.rooms for base in room.__mro__[:-1])
            if is_room and value is not self.simulation:
                parts = Parts("room", [], [])
            else:
                parts = parts_of(value, self.ownership)
            self._parts[id(value)] = value, parts  # Kept, so that its id is not used again.
        return self._parts[id(value)][1]

    def is_unplayed_sample(self, slot: Slot) -> bool:
        return (
            slot.name.removeprefix(SHADOWED) == "sample"
            and any(slot.holder is base for base in self.simulation.__mro__)
            and "self.sample" not in self._said
        )

    def _unbound(self, hook: Any) -> Any:
        """One that the game leaves to Relica is None, wherever Relica keeps its default."""
        if type(hook) is not MethodType or not _is_class(hook.__self__):
            return hook
        function = hook.__func__
        is_default = type(function) is FunctionType and not (
            self.ownership.owns(function) or parts_of(function, self.ownership).items
        )
        return None if is_default else function

    def _follow(self, starts: list[Found]) -> None:
        self._queue += starts
        while self._queue:
            while self._queue:
                self._visit(self._queue.popleft())
            waiting, self._waiting = self._waiting, []
            for found in waiting:
                assert found.slot
                (self._queue if self._is_called_for(found.slot) else self._waiting).append(found)

    def _visit(self, found: Found) -> None:
        value, slot, user = found
        if type(value) in SCALARS or id(value) in self._seen:
            if slot and slot.holder is not None:
                self.found.append(found)
            if type(value) is str:
                self._strings.add(value)
            return
        self._seen.add(id(value))
        self.found.append(found)
        parts = self.parts(value)
        if type(value) is FunctionType and self.ownership.owns(value):
            self._hear(value)
            if slot is None or value.__code__.co_filename != "<string>" or user is None:
                user = value
        by_name = parts.label.startswith(("class ", "simulation ", "module "))
        for each in parts.slots:
            via = each if each.holder is not None else slot
            (self._waiting if by_name else self._queue).append(Found(each.value, via, user))
        if not parts.label.startswith("class "):
            self._queue += (Found(item, slot, user) for item in parts.items)

    def _hear(self, function: FunctionType) -> None:
        self.functions.append(function)
        for code in nested(function.__code__):
            self._said.update(code.co_names)
            self._strings.update(each for each in code.co_consts if type(each) is str)
        for use in uses(function.__code__):
            if use.steps[-1:] == ("sample",) and use.root in ("self", "cls"):
                self._said.add("self.sample")

    def _is_called_for(self, slot: Slot) -> bool:
        name = slot.name.removeprefix(SHADOWED)
        if self.is_unplayed_sample(slot) or name in ("__init_subclass__", "__set_name__"):
            return False
        if name != slot.name:
            return name in self._said
        if name in self._said or name.startswith("__"):
            return True
        in_simulation = any(slot.holder is base for base in self.simulation.__mro__)
        bases = slot.holder.__mro__ if is_a(slot.holder, type) else ()
        callers = (Simulation, *(base for base in bases if not self.ownership.owns(base)))
        if any(name in vars(caller) for caller in callers):
            return True
        if _LOOKUPS.isdisjoint(self._said) and "globals" not in self._said:
            return False
        prefixes = tuple(text.partition("{")[0].partition("%")[0] for text in self._strings)
        return name.startswith(tuple(each for each in prefixes if len(each) > 1)) or (
            in_simulation and not name.startswith("_")
        )

    def _read_of_rooms(self) -> Iterator[Slot]:
        """The members of the room's class that the hooks may read."""
        every = [(use, each) for each in self.functions for use in uses(each.__code__)]
        on_room = [steps for use, each in every if (steps := self._on_room(use, each)) is not None]
        wanted = {steps[0] for steps in on_room if steps}
        handed_on = () in on_room or "__dict__" in wanted
        if handed_on or "super" in self._said:
            wanted |= {
                step
                for use, _ in every
                if (handed_on or use.scope == "value") and use.root not in ("payout", "self")
                for step in use.steps
            }
        looked_up = handed_on and not _LOOKUPS.isdisjoint(self._said)
        for room in self.rooms:
            foreign = [base for base in room.__mro__ if not self.ownership.owns(base)]
            for slot in members(room, self.ownership):
                name = slot.name.removeprefix(SHADOWED)
                is_relicas = any(
                    name in vars(base) or name in getattr(base, "__annotations__", ())
                    for base in foreign
                )
                if name in wanted or (looked_up and (not is_relicas or name in self._strings)):
                    yield slot

    def _on_room(self, use: Use, function: FunctionType) -> tuple[str, ...] | None:
        """The steps that `use` takes from the room's class, if that is where it starts."""
        if use.aliased and not use.steps:
            return None
        code = function.__code__
        if use.scope == "local" and use.root not in code.co_freevars:
            first = parameters(code)[:1] == (use.root,)
            is_hook = any(function is hook for hook in self.hooks)
            return use.steps if use.root == "cls" or (first and is_hook) else None
        root = names.root_of(use, function, self.ownership)
        if root is None or use.root == "__class__" or not is_a(root.value, type | ModuleType):
            return None
        slot, steps = names.through_modules(root, use.steps, self.ownership)
        is_room = any(slot.value is base for room in self.rooms for base in room.__mro__[:-1])
        return steps if is_room else None


def _is_class(value: Any) -> bool:
    return is_a(value, type)
