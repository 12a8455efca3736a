"""Finds the objects that names stand for, without running any of their code."""

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.ownership import Outside, Ownership
from relica.runtime.inspection.uses import ITEM, Use, uses

ABSENT: Any = Outside("absent")
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")

_MODULE_NOTES = ("__name__", "__file__", "__doc__", "__package__")


class Slot(NamedTuple):
    """A place that holds a value: a name in a module, class or object, or a closure's cell."""

    holder: Any
    name: str
    value: Any

    @property
    def key(self) -> tuple[int, str]:
        return id(self.holder), self.name


class Link(NamedTuple):
    """Where a use leads. `rules.TABLE.get` leads to the slot `TABLE`, with `get` left to take."""

    slot: Slot
    steps: tuple[str, ...]


def is_a(value: Any, kind: Any) -> bool:
    """`isinstance`, except that a proxy's `__class__` is not run."""
    return issubclass(type(value), kind)


class Linker:
    """Follows names through the game's own modules, and stops at anyone else's."""

    def __init__(self, ownership: Ownership) -> None:
        self.ownership = ownership
        self._links: dict[FunctionType, dict[Use, Link]] = {}

    def links(self, function: FunctionType) -> dict[Use, Link]:
        """For each use of a global, an import, a default argument or a value in the closure."""
        if function not in self._links:
            held, names = captured(function), function.__globals__
            links = self._links[function] = {}
            for use in uses(function.__code__):
                if use.scope != "local":
                    if link := self.link(use, names):
                        links[use] = link
                elif use.root in held:
                    links[use] = self.through_modules(held[use.root], use.steps)
        return self._links[function]

    def link(self, use: Use, names: dict[str, Any]) -> Link | None:
        """For a use of a global or an import, in the module whose globals are `names`."""
        if use.scope == "import":
            module = self.ownership.imported(use.root, names.get("__package__"))
            return self.through_modules(Slot(None, use.root, module), use.steps)
        if use.scope != "global" or use.root in _MODULE_NOTES:
            return None
        is_own = use.root in names and use.root != "__builtins__"
        value = names[use.root] if is_own else Outside(f"builtins.{use.root}")
        return self.through_modules(Slot(names, use.root, value), use.steps)

    def through_modules(self, slot: Slot, steps: tuple[str, ...]) -> Link:
        while True:
            value = slot.value
            if type(value) is not Outside:
                if not issubclass(type(value), ModuleType):
                    return Link(slot, steps)
                if not self.ownership.owns(value):
                    value = Outside(value.__name__)
            if type(value) is Outside:
                name = ".".join((value.name, *steps)).partition(f".{ITEM}")[0]
                return Link(Slot(slot.holder, slot.name, Outside(name)), ())
            names, name = vars(value), steps[0] if steps else "__dict__"
            if name == "__dict__" or (name not in names and "__getattr__" in names):
                return Link(slot, ())
            if name not in names and "__path__" in names:
                self.ownership.imported(f"{value.__name__}.{name}", None)
            found = ABSENT if name in _MODULE_NOTES else names.get(name, ABSENT)
            slot, steps = Slot(names, name, found), steps[1:]


def captured(function: FunctionType) -> dict[str, Slot]:
    """Its default arguments and the values in its closure."""
    code = function.__code__
    positional = parameters(code)[: code.co_argcount]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults |= function.__kwdefaults__ or {}
    slots = {name: Slot(function, name, value) for name, value in defaults.items()}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            slots[name] = Slot(cell, name, cell.cell_contents)
        except ValueError:
            slots[name] = Slot(cell, name, ABSENT)
    return slots


def attribute(owner: Any, name: str) -> Slot:
    """As it is stored: no property or `__getattr__` is run."""
    is_class = is_a(owner, type)
    if not is_class and name in (held := _dictionary(owner)):
        return Slot(held if is_a(owner, ModuleType) else owner, name, held[name])
    for base in (owner if is_class else type(owner)).__mro__:
        if name in base.__dict__:
            value = base.__dict__[name]
            if is_class or type(value) is not MemberDescriptorType:
                return Slot(base, name, value)
            with suppress(AttributeError, TypeError):
                return Slot(owner, name, value.__get__(owner))
    return Slot(owner, name, ABSENT)


def fields(instance: Any) -> Iterator[Slot]:
    """What an object holds in its `__dict__` and its slots."""
    for name, value in list(_dictionary(instance).items()):
        yield Slot(instance, str(name), value)
    if type(instance) is not FunctionType:
        for base in type(instance).__mro__[:-1]:
            for name, member in base.__dict__.items():
                if type(member) is MemberDescriptorType and not name.startswith("__"):
                    with suppress(AttributeError, TypeError):
                        yield Slot(instance, name, member.__get__(instance))


def _dictionary(instance: Any) -> dict[str, Any]:
    for base in type(instance).__mro__:
        getter: Any = base.__dict__.get("__dict__")
        if type(getter) in (GetSetDescriptorType, MemberDescriptorType):
            held = getter.__get__(instance)
            return held if type(held) is dict else {}
    return {}
