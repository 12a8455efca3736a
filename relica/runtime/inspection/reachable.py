"""The code and data that playing a game can come to."""

from collections import deque
from collections.abc import Callable, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from relica.runtime.inspection.bytecode import nested
from relica.runtime.inspection.names import CONSTRUCTORS, Linker, Slot, is_a
from relica.runtime.inspection.ownership import Outside, Ownership
from relica.runtime.inspection.parts import SCALARS, SHADOWED, Parts, parts_of
from relica.runtime.inspection.room_members import LOOKUPS, read_of_rooms
from relica.runtime.inspection.uses import Use, uses
from relica.sim import Simulation


class Found(NamedTuple):
    """Something reached, and the last slot on the way to it."""

    value: Any
    slot: Slot | None


class ReachableCode:
    """Follows a simulation and its room's hooks through the game's own modules.

    A member of a class is followed only once some code that was reached has said its name, unless
    `every_member` is set.
    """

    def __init__(
        self,
        simulation: type[Simulation],
        hooks: Sequence[Callable[..., Any]] = (),
        *,
        every_member: bool = False,
    ) -> None:
        self.simulation = simulation
        self._every_member = every_member
        owners = [hook.__self__ for hook in hooks if type(hook) is MethodType]
        self.rooms: list[Any] = list(dict.fromkeys(owner for owner in owners if is_a(owner, type)))
        room_bases = [base for room in self.rooms for base in room.__mro__[:-1]]
        self._room_ids = {id(base) for base in room_bases if base not in simulation.__mro__}
        plain = [hook for hook in hooks if type(hook) is FunctionType]
        homes = (str(each.__module__) for each in (*simulation.__mro__, *room_bases, *plain))
        self.ownership = Ownership(homes)
        self.linker = Linker(self.ownership)
        self.hooks = [self._unbound(hook) for hook in hooks]
        self.found: list[Found] = []
        self.functions: list[FunctionType] = []
        self.room_slots: dict[tuple[int, str], Slot] = {}
        self._parts: dict[int, tuple[Any, Parts]] = {}
        self._seen: set[int] = set()
        self._makeable: set[int] = set()
        self._queue: deque[Found] = deque()
        self._waiting: list[Slot] = []
        self._said: set[str] = set()
        self._strings: set[str] = set()
        self._plays_sample = False

        self._follow([Found(hook, None) for hook in self.hooks])
        self._follow_rooms(self.functions)
        of_hooks = list(self.functions)
        self._follow([Found(simulation, None)])
        self._follow_rooms(of_hooks)

    def follow(self, functions: Sequence[FunctionType]) -> None:
        """Adds these, and all that they reach."""
        self._follow([Found(function, None) for function in functions])

    def parts(self, value: Any) -> Parts:
        if id(value) not in self._parts:
            is_room = id(value) in self._room_ids
            parts = Parts("room", [], []) if is_room else parts_of(value, self.linker)
            self._parts[id(value)] = value, parts  # Kept, so that its id is not used again.
        return self._parts[id(value)][1]

    def is_told_by_value(self, value: Any) -> bool:
        """False for a library's object, such as a logger, of which only the type is known."""
        if type(value) in SCALARS:
            return True
        label, slots, items, _ = self.parts(value)
        return label != "object" or len(slots) > 1 or bool(items)

    def is_unplayed_sample(self, slot: Slot) -> bool:
        holder = slot.holder
        return (
            slot.name in ("sample", f"{SHADOWED}sample")
            and is_a(holder, type)
            and (issubclass(holder, Simulation) or holder in self.simulation.__mro__)
            and not self._plays_sample
        )

    def _unbound(self, hook: Any) -> Any:
        """One that the game leaves to Relica is None, wherever Relica keeps its default."""
        if type(hook) is not MethodType or not is_a(hook.__self__, type):
            return hook
        function = hook.__func__
        is_default = type(function) is FunctionType and not (
            self.ownership.owns(function) or parts_of(function, self.linker).items
        )
        return None if is_default else function

    def _follow(self, starts: list[Found]) -> None:
        self._queue += starts
        while self._queue:
            while self._queue:
                self._visit(self._queue.popleft())
            prefixes = self._looked_up_prefixes()
            waiting, self._waiting = self._waiting, []
            for slot in waiting:
                if self._is_called_for(slot, prefixes):
                    self._queue.append(Found(slot.value, slot))
                else:
                    self._waiting.append(slot)

    def _follow_rooms(self, of_hooks: list[FunctionType]) -> None:
        while self.rooms:
            read = read_of_rooms(self.rooms, self.linker, of_hooks, self.functions)
            if not (wanted := [slot for slot in read if slot.key not in self.room_slots]):
                return
            self.room_slots |= {slot.key: slot for slot in wanted}
            self._follow([Found(slot.value, slot) for slot in wanted])

    def _visit(self, found: Found) -> None:
        value, slot = found
        if type(value) is str:
            self._strings.add(value)
        elif is_a(value, type):
            self._makeable.update(map(id, value.__mro__))
        if type(value) in SCALARS or id(value) in self._seen:
            if slot and (slot.value is value or type(value) not in SCALARS):
                self.found.append(found)
        elif type(value) is not Outside:
            self._open(found)

    def _open(self, found: Found) -> None:
        value, slot = found
        self._seen.add(id(value))
        self.found.append(found)
        label, slots, items, _ = self.parts(value)
        if label.startswith("def "):
            self._hear(value)
            self._queue += [Found(each.value, each) for each in slots]
        elif label.startswith(("class ", "simulation ", "module ")):
            self._waiting += slots
        else:
            for each in slots:
                if each.holder is not None:
                    self._queue.append(Found(each.value, slot))
                elif id(each.value) not in self._seen:  # An object's class, which it does not call.
                    self._open(Found(each.value, slot))
        if not label.startswith("class "):
            self._queue += [Found(item, slot) for item in items]

    def _hear(self, function: FunctionType) -> None:
        self.functions.append(function)
        for code in nested(function.__code__):
            self._said.update(code.co_names)
            self._strings.update(each for each in code.co_consts if type(each) is str)
            if "sample" in code.co_names:
                roots = {use.root for use in uses(function.__code__) if use.steps == ("sample",)}
                self._plays_sample |= not roots.isdisjoint(("self", "cls"))

    def _looked_up_prefixes(self) -> tuple[str, ...] | None:
        """How the names begin that the game may build as it plays. None if it builds none."""
        if self._said.isdisjoint(LOOKUPS):
            return None
        starts = (text.partition("{")[0].partition("%")[0] for text in self._strings)
        return tuple(start for start in starts if len(start) > 1)

    def _is_called_for(self, slot: Slot, prefixes: tuple[str, ...] | None) -> bool:
        name = slot.name.removeprefix(SHADOWED)
        if self.is_unplayed_sample(slot) or name in ("__init_subclass__", "__set_name__"):
            return False
        if self._every_member:
            return True
        if name in CONSTRUCTORS and id(slot.holder) not in self._makeable:
            return False
        if name in self._said:
            return True
        if name != slot.name:
            return False
        bases = slot.holder.__mro__ if is_a(slot.holder, type) else ()
        callers = (Simulation, *(base for base in bases if not self.ownership.owns(base)))
        if name.startswith("__") or any(name in vars(caller) for caller in callers):
            return True
        if prefixes is None:
            return False
        in_simulation = any(slot.holder is base for base in self.simulation.__mro__)
        return name.startswith(prefixes) or (in_simulation and self._looks_up_on_self(name))

    def _looks_up_on_self(self, name: str) -> bool:
        """`getattr(self, command.name)` may come to any public method."""
        return not name.startswith("_") and any(
            use.root == "getattr"
            and use.arguments is not None
            and [getattr(each, "root", None) for each in use.arguments[:1]] == ["self"]
            and all(type(each) is Use for each in use.arguments[:2])
            for function in self.functions
            if "getattr" in function.__code__.co_names
            for use in uses(function.__code__)
        )
