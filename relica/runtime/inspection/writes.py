"""Finds what a game changes as it plays, such as a cache, whose contents are therefore no rules."""

from collections import UserDict, UserList, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, NamedTuple

from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.names import ABSENT, CONSTRUCTORS, Link, Slot, attribute, is_a
from relica.runtime.inspection.ownership import Outside, outside_name
from relica.runtime.inspection.parts import SCALARS, SHADOWED
from relica.runtime.inspection.reachable import ReachableCode
from relica.runtime.inspection.uses import ITEM, Constant, Use, uses

_WRITING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "insert"),
    *("move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault"),
    *("sort", "subtract", "update", "__delitem__", "__setitem__"),
    *("__iadd__", "__ior__", "__isub__"),
}
_WRITERS_OF_FIRST_ARGUMENT = (
    *("bisect.insort", "heapq.heap", "operator.delitem", "operator.setitem", "builtins.next"),
    *("relica.sim.rng.chance", "relica.sim.rng.next_"),
)
_SETTERS = ("builtins.setattr", "builtins.delattr", "builtins.object.__setattr__")
_UNCHANGING = SCALARS | {Outside, frozenset, BuiltinFunctionType}
_MOST_WRAPPERS = 16
_CATALOG = object()
"""Stands for `self.catalog`, and for anything in it."""


class Write(NamedTuple):
    """A place that changes what all rooms share: an object's contents, or with a name, a slot."""

    function: Any  # A type checker would take a `FunctionType` here for a method.
    use: Use
    owner: Any
    name: str | None = None


class _AnyInstance(NamedTuple):
    """`self`, where only its class is known."""

    kind: type


class Writes:
    """Follows each shared object into the functions that it is handed to.

    Only a sure write counts, since whatever is written drops out of the fingerprint.
    """

    def __init__(self, reach: ReachableCode, bystanders: Sequence[FunctionType] = ()) -> None:
        """`bystanders` are functions that the game does not reach, whose writes count too."""
        self.found: list[Write] = []
        self._simulation = reach.simulation
        self._linker, self._ownership = reach.linker, reach.ownership
        self._containers: dict[int, Any] = {}
        self._slots: set[tuple[int, str]] = set()
        self._entered: set[tuple[FunctionType, str, int]] = set()
        self._queue: list[tuple[FunctionType, str, Any]] = []
        self._bind_methods(reach)
        self._selves = {function: (name, value) for function, name, value in self._queue}
        self._queue += [(function, "", None) for function in (*reach.functions, *bystanders)]
        # `Monster("rat")` may enter itself in a table, which is a rule unless play makes more.
        self._at_import = self._idle_constructors(reach)
        for function, parameter, given in self._queue:
            self._read(function, parameter, given)

    def changes_contents(self, value: Any) -> bool:
        return id(value) in self._containers

    def changes(self, slot: Slot) -> bool:
        return (id(slot.holder), slot.name.removeprefix(SHADOWED)) in self._slots

    def _bind_methods(self, reach: ReachableCode) -> None:
        for room in reach.rooms:
            for hook in reach.hooks:
                self._bind(hook, 0, room)
        for value, slot in reach.found:
            if slot and slot.value is value and is_a(slot.holder, type):
                kinds: tuple[Any, ...] = (reach.simulation, *reach.rooms, slot.holder)
                kind = next(each for each in kinds if slot.holder in each.__mro__)
                if is_a(value, FunctionType | classmethod | property | cached_property):
                    self._bind(value, 0, kind if is_a(value, classmethod) else _AnyInstance(kind))

    def _idle_constructors(self, reach: ReachableCode) -> set[FunctionType]:
        made = {id(base) for base in reach.simulation.__mro__}
        for function in reach.functions:
            for use, (slot, _) in self._linker.links(function).items():
                if use.arguments is not None and is_a(slot.value, type):
                    made.update(map(id, slot.value.__mro__))
        return {
            function
            for function, (_, value) in self._selves.items()
            if function.__name__ in CONSTRUCTORS and id(getattr(value, "kind", value)) not in made
        }

    def _bind(self, callee: Any, place: int | str, value: Any) -> None:
        """Hands `value` to one of the game's functions, under whatever wraps it."""
        for _ in range(_MOST_WRAPPERS):
            if type(value) in _UNCHANGING or type(callee) in _UNCHANGING:
                return
            if type(callee) is FunctionType and self._ownership.owns(callee):
                name = (
                    place
                    if isinstance(place, str)
                    else (*parameters(callee.__code__)[place:], "")[0]
                )
                key = callee, name, id(value.kind if type(value) is _AnyInstance else value)
                if name and key not in self._entered:
                    self._entered.add(key)
                    self._queue.append((callee, name, value))
            if is_a(callee, property):
                callee = callee.fget
            elif is_a(callee, cached_property):
                callee = callee.func
            elif is_a(callee, classmethod | staticmethod):
                callee = callee.__func__
            else:
                callee = attribute(callee, "__wrapped__").value

    def _read(self, function: FunctionType, parameter: str, given: Any) -> None:
        """What `function` does with `given`, or with no parameter, with what it names itself."""
        if parameter:
            start = Slot(None, "", given)
            links = {
                use: self._linker.through_modules(start, use.steps)
                for use in uses(function.__code__)
                if use.root == parameter and use.scope == "local"
            }
        else:
            links = self._linker.links(function)
        replaced = set()  # As in `row = dict(row)`, after which a parameter is another object.
        for use, (slot, steps) in links.items():
            if use.scope == "local" and use.root in replaced:
                continue
            if use.assigned and not steps:
                if slot.holder is None or is_a(slot.holder, FunctionType):
                    replaced.add(use.root)
                else:
                    self._assign(Write(function, use, slot.holder, slot.name))
            elif type(slot.value) in _UNCHANGING:
                continue
            elif use.assigned or (steps and steps[-1] in _WRITING_METHODS):
                for owner in self._walk(slot.value, steps[:-1]):
                    self._write(Write(function, use, owner), steps[-1], use.assigned)
            elif use.arguments is not None or use.handed_to or steps:
                for value in self._walk(slot.value, steps):
                    if use.arguments is not None:
                        self._call(value)
                    elif use.handed_to and type(value) is not FunctionType:
                        self._hand_over(Write(function, use, value), *use.handed_to)

    def _assign(self, write: Write) -> None:
        self._slots.add((id(write.owner), str(write.name)))
        if write.function not in self._at_import:
            self.found.append(write)

    def _write(self, write: Write, step: str, assigned: bool) -> None:
        owner = write.owner
        if type(owner) is _AnyInstance or is_a(owner, property | cached_property):
            return
        if assigned and step != ITEM:
            self._assign(write._replace(name=step))
            return
        method = next(self._step(owner, "__setitem__" if assigned else step), ABSENT)
        if step.startswith("__i") and (method is ABSENT or method is _CATALOG):
            return  # `+=` makes a new tuple or number.
        is_own = type(method) is FunctionType and self._ownership.owns(method)
        is_container = hasattr(type(owner), "__setitem__") or is_a(owner, set)
        if is_own or write.function in self._at_import:
            return
        if is_container or owner is _CATALOG or hasattr(type(owner), "__next__"):
            self.found.append(write)
        if is_container:
            self._containers[id(owner)] = owner
            if is_a(owner, UserDict | UserList):
                self._slots.add((id(owner), "data"))

    def _call(self, callee: Any) -> None:
        if type(callee) is MethodType:
            self._bind(callee.__func__, 0, callee.__self__)
        elif not is_a(callee, FunctionType | type):
            self._bind(attribute(callee, "__call__").value, 0, callee)

    def _hand_over(self, write: Write, call: Use, place: int | str) -> None:
        """`write` is what it would be, if the call changes its argument."""
        function, value = write.function, write.owner
        link = self._linker.links(function).get(call)
        name, owner = self._selves.get(function, (None, None))
        if link is None and call.root == name:
            link = Link(Slot(None, "", owner), call.steps)
        if link is None:
            return
        slot, steps = link
        for callee in self._walk(slot.value, steps):
            is_method = type(callee) is MethodType or is_a(callee, classmethod)
            is_method |= bool(steps) and steps[-1] != ITEM and type(callee) is FunctionType
            target = callee.__func__ if type(callee) is MethodType else callee
            self._bind(target, place + is_method if isinstance(place, int) else place, value)
            if place == 0 and call.arguments:
                library_name, key = _library_name(callee), (*call.arguments, None)[1]
                if library_name.startswith(_WRITERS_OF_FIRST_ARGUMENT):
                    self._write(write, ITEM, assigned=True)
                elif library_name in _SETTERS and isinstance(key, Constant):
                    self._write(write, str(key.value), assigned=True)

    def _walk(self, start: Any, steps: tuple[str, ...]) -> list[Any]:
        values = [start]
        for step in steps:
            reached = (each for value in values for each in self._step(value, step))
            values = list({id(each): each for each in reached}.values())
        return values

    def _step(self, owner: Any, step: str) -> Iterator[Any]:
        """Also hands the owner to whichever of its methods the step runs."""
        kind = owner.kind if type(owner) is _AnyInstance else None
        if type(owner) in _UNCHANGING:
            return
        if owner is _CATALOG or (step == "catalog" and kind in self._simulation.__mro__):
            yield _CATALOG
        elif step == "__class__":
            yield kind or type(owner)
        elif step != ITEM:
            holder, _, value = attribute(kind or owner, step)
            if is_a(holder, type) and not is_a(value, staticmethod):
                wants_class = is_a(value, classmethod) and not is_a(owner, type)
                self._bind(value, 0, (kind or type(owner)) if wants_class else owner)
            if value is not ABSENT:
                yield value
        elif kind is None:
            if type(owner) not in (dict, list, tuple):
                for method in ("__getitem__", "__missing__"):
                    self._bind(attribute(owner, method).value, 0, owner)
            if is_a(owner, defaultdict):
                yield owner  # To write to an item is to add it.
            for base in (dict, list, tuple, deque):
                if is_a(owner, base):
                    items = dict.values(owner) if base is dict else base.__iter__(owner)
                    yield from (each for each in items if type(each) not in _UNCHANGING)


def _library_name(callee: Any) -> str:
    if type(callee) is Outside:
        return callee.name
    is_function = type(callee) in (FunctionType, BuiltinFunctionType)
    return outside_name(callee).lstrip("_") if is_function else ""
