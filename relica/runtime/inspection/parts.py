"""Takes any object apart into a label and the objects that it is made of."""

import dataclasses
import enum
import functools
import re
from collections import ChainMap, OrderedDict, UserDict, UserList, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import (
    BuiltinFunctionType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple, get_args, get_origin

from relica.runtime.inspection import names
from relica.runtime.inspection.compiled import compiled_rules
from relica.runtime.inspection.names import Linker, Slot, is_a
from relica.runtime.inspection.outline import outline
from relica.runtime.inspection.ownership import DICE_AND_MATHS, Outside, Ownership, outside_name
from relica.sim import Simulation
from relica.sim.declaration import declaration
from relica.sim.declaring import own_annotations

SCALARS = frozenset((type(None), bool, int, float, complex, str, bytes))
SHADOWED = "super."
"""Before the name of a member that a subclass overrides."""

_TOLD_BY_REPR = {
    *("builtins.range", "builtins.slice", "builtins.ellipsis", "decimal.Decimal", "uuid.UUID"),
    *("datetime.date", "datetime.time", "datetime.datetime", "datetime.timedelta", "msgspec.Meta"),
    *("datetime.timezone", "zoneinfo.ZoneInfo", "fractions.Fraction"),
    *("operator.itemgetter", "operator.attrgetter"),
}
_WRAPPED = (
    *("__wrapped__", "__func__", "fget", "fset", "fdel", "func", "args", "keywords"),
    *("dispatcher", "registry", "factory", "type", "format", "template", "__supertype__"),
)
_WRAPPER_HOMES = {
    *("builtins", "enum", "functools", "msgspec", "string", "types", "typing", "_struct"),
}
_CLASS_DATA = ("__match_args__", "__struct_fields__", "__struct_defaults__", "__total__")
_BOOKKEEPING = re.compile(r"__\w+__|_abc_impl|_is_(runtime_)?protocol")
_ENUM_BOOKKEEPING = re.compile(r"_\w+_")


class Parts(NamedTuple):
    """`slots` are named places, and `items` plain contents."""

    label: str
    slots: list[Slot]
    items: list[Any]
    ordered: bool = True


class Entry(NamedTuple):
    """A key and its value."""

    key: Any
    value: Any


def _entries(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return [Entry(*pair) for pair in pairs]


def parts_of(value: Any, linker: Linker) -> Parts:
    """An object that raises when it is looked at has no parts."""
    try:
        return _parts_of(value, linker)
    except Exception:
        return Parts("unreadable", [], [])


def _parts_of(value: Any, linker: Linker) -> Parts:
    kind, ownership = type(value), linker.ownership
    if kind in (list, tuple, Entry):
        return Parts(kind.__name__, [], list(value))
    if kind is dict:
        return Parts("dict", [], _entries(value.items()))
    if kind is Outside:
        return Parts(_short(value.name), [], [])
    if kind is FunctionType and ownership.owns(value):
        return _function(value, linker)
    if issubclass(kind, type | ModuleType):
        if not ownership.owns(value):
            return Parts(_short(outside_name(value)), [], [])
        return _class(value, ownership) if issubclass(kind, type) else _module(value)
    if kind is MethodType:
        return Parts("method", [], [value.__func__, value.__self__])
    if kind in (FunctionType, BuiltinFunctionType) or kind.__name__.startswith("cython_func"):
        return _foreign_function(value, ownership)
    return _instance(value, ownership)


def _short(name: str) -> str:
    """Without the modules in between, since a library may move a thing from one to another."""
    return f"{name.partition('.')[0]} {name.rpartition('.')[2]}"


def _function(function: FunctionType, linker: Linker) -> Parts:
    slots = {slot.key: slot for slot in names.captured(function).values()}
    items = []
    for use, (slot, _) in linker.links(function).items():
        if type(slot.value) is Outside and slot.value.name in ("builtins.globals", "sys.modules"):
            items = [_WholeModule(function.__globals__)]
        if not (use.aliased and is_a(slot.value, ModuleType)):
            slots.setdefault(slot.key, slot)
    extras = [slot for slot in names.fields(function) if not _BOOKKEEPING.fullmatch(slot.name)]
    ordered = sorted([*slots.values(), *extras], key=lambda slot: slot.name)
    return Parts(f"def {function.__name__} {outline(function.__code__)}", ordered, items)


class _WholeModule(NamedTuple):
    """What `globals()` gives."""

    names: dict[str, Any]


def _module(module: ModuleType | _WholeModule) -> Parts:
    held = module.names if isinstance(module, _WholeModule) else vars(module)
    slots = [
        Slot(held, name, value)
        for name, value in sorted(held.items())
        if (name == "__getattr__" or not name.startswith(("__", "@")))
        # Submodules come and go with what the process has imported.
        and not (is_a(value, ModuleType) and value.__name__ == f"{held.get('__name__')}.{name}")
    ]
    return Parts(f"module {compiled_rules(held.get('__name__'))}", slots, [])


def members(kind: type, ownership: Ownership) -> Iterator[Slot]:
    """What the game's own code put in a class and in its bases."""
    seen = set()
    for base in kind.__mro__:
        if not ownership.owns(base) or compiled_rules(base.__module__):
            continue
        for name, value in list(vars(base).items()):
            if _is_rule(base, name, value):
                yield Slot(base, SHADOWED + name if name in seen else name, value)
                seen.add(name)


def _is_rule(base: type, name: str, value: Any) -> bool:
    if issubclass(base, enum.Enum) and _ENUM_BOOKKEEPING.fullmatch(name):
        return is_a(value, FunctionType | classmethod | staticmethod)
    if _BOOKKEEPING.fullmatch(name) and name not in _CLASS_DATA:
        is_code = is_a(value, FunctionType | classmethod | staticmethod | property)
        return (is_code or hasattr(value, "__wrapped__")) and not name.startswith("__annotate")
    return True


def _class(kind: type, ownership: Ownership) -> Parts:
    slots = sorted(members(kind, ownership), key=lambda slot: slot.name)
    foreign = [base for base in kind.__mro__ if not ownership.owns(base)]
    label = " ".join(
        compiled_rules(base.__module__) for base in kind.__mro__ if base not in foreign
    )
    if issubclass(kind, Simulation):
        # Relica's own defaults count too, so that spelling one out changes nothing.
        declared = ("version", "engine_version", "migrators", "effects")
        slots = [slot for slot in slots if slot.name not in declared]
        slots += [names.attribute(kind, name) for name in declared]
        bases = foreign[: foreign.index(Simulation)]
        return Parts(f"simulation {label.strip()}", slots, [*bases, *_declared_classes(kind)])
    items: list[Any] = [type(kind), *kind.__bases__]
    if issubclass(kind, enum.Enum):
        items += kind.__members__.values()
    with suppress(Exception):  # They are rules for whatever validates by them.
        items += own_annotations(kind).items()
    return Parts(f"class {kind.__name__} {label.strip()}", slots, items)


def _declared_classes(game: type[Simulation]) -> list[type]:
    """Restores, commands and the catalog make these, even if the game's code never names them."""
    with suppress(TypeError):  # A base class may leave its state to its subclasses.
        return declaration(game).classes() if game.is_typed else []
    return []


def _foreign_function(function: Any, ownership: Ownership) -> Parts:
    """A library's function may be a wrapper around the game's, or a method of its table."""
    items = [getattr(function, name) for name in _WRAPPED if hasattr(function, name)]
    if type(function) is FunctionType:
        held = (slot.value for slot in names.captured(function).values())
        items += [each for each in held if type(each) is FunctionType and ownership.owns(each)]
        return Parts(_short(f"{function.__globals__['__name__']}.{function.__name__}"), [], items)
    if function.__module__ in DICE_AND_MATHS:  # The same as the Python that a browser runs.
        return Parts(_short(outside_name(function)), [], [])
    owner, module = getattr(function, "__self__", None), function.__module__
    if not is_a(owner, ModuleType):
        items.append(owner)
    rules = compiled_rules(module) if ownership.owns_module(module) else ""
    return Parts(f"{_short(outside_name(function))} {rules}", [], items)


def _instance(value: Any, ownership: Ownership) -> Parts:
    kind = type(value)
    if kind is _WholeModule:
        return _module(value)
    name, slots = outside_name(kind), []
    if name in _TOLD_BY_REPR:
        return Parts(repr(value), [], [])
    if kind is re.Pattern:
        return Parts(name, [], [value.pattern, value.flags])
    if issubclass(kind, enum.Enum):
        slots = [slot for slot in names.fields(value) if not _ENUM_BOOKKEEPING.fullmatch(slot.name)]
        return Parts("member", slots, [kind, value._name_, value._value_])
    if ownership.owns(kind) or _is_record(kind):
        slots = [
            slot
            for slot in names.fields(value)
            if slot.name == "__wrapped__" or not _BOOKKEEPING.fullmatch(slot.name)
            if not is_a(names.attribute(kind, slot.name).value, functools.cached_property)
        ]
        slots.sort(key=lambda slot: slot.name)
    if issubclass(kind, set | frozenset):
        return Parts("set", [Slot(None, "type", kind), *slots], list(value), ordered=False)
    return Parts("object", [Slot(None, "type", kind), *slots], _contents(value, name))


def _is_record(kind: type) -> bool:
    return issubclass(kind, SimpleNamespace | UserDict | UserList | ChainMap) or (
        dataclasses.is_dataclass(kind) and not kind.__module__.startswith("relica.")
    )


def _contents(value: Any, kind_name: str) -> list[Any]:
    if is_a(value, defaultdict):
        # Reading one adds to it, so what holds only the default is left out.
        factory = value.default_factory
        blanks = getattr(getattr(factory, "__code__", None), "co_consts", ())
        if factory in (int, float, str, bool, list, dict, set, tuple):
            blanks = (factory(),)
        return [factory, *_entries(pair for pair in dict.items(value) if pair[1] not in blanks)]
    if is_a(value, dict):
        return _entries((OrderedDict if is_a(value, OrderedDict) else dict).items(value))
    if is_a(value, MappingProxyType | type({}.items())):
        return _entries(dict(value).items())
    base: Any
    for base in (list, tuple, deque, type({}.keys()), type({}.values())):
        if is_a(value, base):
            return list(base.__iter__(value))
    for base in (int, float, str, bytes):
        if is_a(value, base):
            return list(base.__getnewargs__(value))
    if get_origin(value) is not None:
        return [get_origin(value), *get_args(value)]
    is_wrapper = kind_name.partition(".")[0] in _WRAPPER_HOMES
    if found := [getattr(value, name) for name in _WRAPPED if is_wrapper and hasattr(value, name)]:
        return found
    if wrapped := [slot.value for slot in names.fields(value) if slot.name == "__wrapped__"]:
        return wrapped
    with suppress(TypeError, ValueError), memoryview(value) as view:  # Arrays, numpy's among them.
        return value.tolist() if "O" in view.format else [view.format, view.shape, view.tobytes()]
    return []
