"""Finds the objects that a function's names stand for."""

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.ownership import Outside, Ownership
from relica.runtime.inspection.uses import ITEM, Use

ABSENT: Any = Outside("absent")


class Slot(NamedTuple):
    """A place that holds a value: a name in a module, class or object, or a closure's cell."""

    holder: Any
    name: str
    value: Any

    @property
    def key(self) -> tuple[int, str]:
        return id(self.holder), self.name


def is_a(value: Any, kind: Any) -> bool:
    """`isinstance`, except that a proxy's `__class__` is not run."""
    return issubclass(type(value), kind)


def root_of(use: Use, function: FunctionType, ownership: Ownership) -> Slot | None:
    if use.scope == "local":
        return captured(function).get(use.root)
    return global_root(use, function.__globals__, ownership)


def global_root(use: Use, names: dict[str, Any], ownership: Ownership) -> Slot | None:
    if use.scope == "import":
        return Slot(None, use.root, ownership.imported(use.root, names.get("__package__")))
    if use.scope != "global" or use.root in ("__name__", "__file__", "__doc__", "__package__"):
        return None
    return Slot(names, use.root, names.get(use.root, Outside(f"builtins.{use.root}")))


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


def through_modules(
    slot: Slot, steps: tuple[str, ...], ownership: Ownership
) -> tuple[Slot, tuple[str, ...]]:
    """`rules.TABLE.get` uses `TABLE` and nothing else of `rules`. Returns the steps left over."""
    while True:
        value = slot.value
        if is_a(value, ModuleType) and not ownership.owns(value):
            value = Outside(value.__name__)
        if is_a(value, Outside):
            name = ".".join((value.name, *steps)).partition(f".{ITEM}")[0]
            return slot._replace(value=Outside(name)), ()
        if not is_a(value, ModuleType) or not steps:
            return slot, steps
        names, name, steps = vars(value), steps[0], steps[1:]
        if name == "__dict__" or (name not in names and "__getattr__" in names):
            return slot, ()
        if name not in names and "__path__" in names:
            ownership.imported(f"{value.__name__}.{name}", None)
        slot = Slot(names, name, names.get(name, ABSENT))


def attribute(owner: Any, name: str) -> Slot:
    """As it is stored: no property or `__getattr__` is run."""
    if is_a(owner, ModuleType):
        return Slot(vars(owner), name, vars(owner).get(name, ABSENT))
    if not is_a(owner, type):
        for slot in fields(owner):
            if slot.name == name:
                return slot
    for base in (owner if is_a(owner, type) else type(owner)).__mro__:
        if name in vars(base):
            return Slot(base, name, vars(base)[name])
    return Slot(owner, name, ABSENT)


def fields(instance: Any) -> Iterator[Slot]:
    """What an object holds in its `__dict__` and its slots."""
    with suppress(AttributeError):
        for name, value in list(object.__getattribute__(instance, "__dict__").items()):
            yield Slot(instance, name, value)
    for base in type(instance).__mro__:
        for name, member in vars(base).items():
            if type(member) is MemberDescriptorType and not name.startswith("__"):
                with suppress(AttributeError):
                    yield Slot(instance, name, member.__get__(instance))
