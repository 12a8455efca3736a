"""Finds the functions and classes that constants hold, and says which of them get twins."""

import dis
import importlib
from collections.abc import Iterator
from enum import Enum
from functools import partial
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, Protocol

from relica.runtime.built.translation.sources import CannotBuild, Sources, place_of
from relica.runtime.inspection.bytecode import nested
from relica.runtime.inspection.ownership import Ownership
from relica.sim import Simulation

_ON_THE_TICKS_PATH = tuple(
    f"relica.sim.{each}" for each in ("simulation", "typed", "dice", "maths")
)
_CYTHON_TWINS = ("relica._core.dice", "relica._core.maths")
_HOOKS = ("__new__", "__del__", "__getattr__", "__getattribute__", "__setattr__", "__delattr__")
_READ_DIRECTLY = (list, dict, set, frozenset, str)
_NOT_PASSED_OVER = {"__doc__", "__new__", "__init__", "__repr__"}
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Program(Protocol):
    """What is told of each thing that is found."""

    sources: Sources
    said: set[str]

    def twin_name(self, kind: type) -> str | None: ...
    def refer(self, value: Any) -> str: ...


def python_source(value: Any) -> Any:
    """Dice and exact maths are compiled with the game, so that it calls them directly."""
    if callable(value) and getattr(value, "__module__", None) in _CYTHON_TWINS:
        home = importlib.import_module(value.__module__.replace("_core", "sim"))
        return getattr(home, getattr(value, "__name__", ""), value)
    return value


def attribute_hook(kind: type) -> str | None:
    """A method that compiled code would pass over. Assigning to what is frozen is refused."""
    for base in kind.__mro__[:-1]:
        is_frozen = getattr(vars(base).get("__dataclass_params__"), "frozen", False)
        for name in _HOOKS[: -2 if is_frozen else None]:
            if name in vars(base) and base.__module__ != "typing":
                return name
    return None


def _names_in(function: FunctionType) -> list[str]:
    return [*dict.fromkeys(name for code in nested(function.__code__) for name in code.co_names)]


def _refuse_global(function: FunctionType) -> None:
    for code in nested(function.__code__):
        if any(each.opname == "STORE_GLOBAL" for each in dis.get_instructions(code)):
            raise CannotBuild(f"{place_of(function)}: a built game cannot assign to a `global`")


class Values:
    """A game's own code either gets a twin, or is left to Python with twins for its globals.

    What can have neither, such as the methods of an enum, is shared by both sides.
    """

    def __init__(self, game: type[Simulation], program: Program) -> None:
        self._program = program
        self._ownership = Ownership(each.__module__ for each in game.__mro__)
        self._layers = game.__mro__
        self._homes = {*_ON_THE_TICKS_PATH, game.__module__}
        self._seen: dict[tuple[int, bool], Any] = {}
        self._shared_classes: dict[type, None] = {}
        self._known_to_shared_code: dict[type, FunctionType] = {}

    def owns(self, value: Any) -> bool:
        home = vars(value).get("__name__") if isinstance(value, ModuleType) else value.__module__
        return home in self._homes or self._ownership.owns(value)

    def is_compilable(self, function: Any, owner: type | None = None) -> bool:
        """With an `owner`, as a method of that class."""
        if type(function) is not FunctionType or not self.owns(function):
            return False
        home = function.__code__.co_qualname.rpartition(".")[0].rpartition(".")[2]
        return home == (owner.__name__ if owner else "") and self._program.sources.has_tree(
            function
        )

    def can_have_twin(self, kind: type, no_bases: tuple[Any, ...]) -> bool:
        if not self.owns(kind) or kind in self._shared_classes:
            return False
        is_plain = all(
            self.owns(each) and each.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE
            for each in kind.__mro__
            if each not in no_bases
        )
        if is_plain and not issubclass(kind, Simulation) and not attribute_hook(kind):
            return True
        self._shared_classes[kind] = None
        self.look_into(kind)
        return False

    def look_into(self, start: Any) -> None:
        """Gives a twin to all in it that can have one."""
        pending: list[tuple[Any, FunctionType | None, bool]] = [(start, None, False)]
        while pending:
            value, user, is_shared = pending.pop()
            if (id(value), is_shared) in self._seen:
                continue
            self._seen[id(value), is_shared] = value
            is_class = isinstance(value, type)
            if is_shared and is_class and user:
                self._known_to_shared_code.setdefault(value, user)
            elif not is_shared and self._has_twin(value):
                self._program.refer(value)
            elif type(value) is FunctionType:
                if self.owns(value):
                    _refuse_global(value)
                    self._program.said.update(_names_in(value))
                    pending += [(each, value, is_shared) for each in self._used_by(value)]
            elif is_class:
                own = (each for each in value.__mro__ if self.owns(each))
                pending += [(each, None, True) for base in own for each in vars(base).values()]
            else:
                if not is_shared:
                    self._program.twin_name(type(value))
                if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
                    pending.append((wrapped, user, is_shared or not hasattr(value, "__func__")))
                pending += [(each, user, is_shared) for each in self.parts(value)]

    def _has_twin(self, value: Any) -> bool:
        is_class = isinstance(value, type)
        return bool(self._program.twin_name(value)) if is_class else self.is_compilable(value)

    def check_shared_code(self) -> None:
        for kind, function in list(self._known_to_shared_code.items()):
            if self._program.twin_name(kind):
                raise CannotBuild(
                    f"{place_of(function)}: {function.__qualname__} cannot be compiled where it "
                    f"stands, and so cannot use {kind.__name__}, which is; make it a plain function"
                )
        for kind in list(self._shared_classes):
            if why := self._passed_over(kind):
                raise CannotBuild(f"{self._program.sources.place_of_class(kind)}: {why}")

    def _passed_over(self, kind: type) -> str | None:
        """What compiled code would not see of a class that has no twin."""
        if issubclass(kind, Simulation):
            return None
        for base in kind.__mro__[1:]:
            if self._program.twin_name(base) and base not in self._layers:
                return f"{kind.__name__} cannot be compiled, so cannot extend {base.__name__}"
            if base in _READ_DIRECTLY and not issubclass(kind, Enum):
                for name in sorted(vars(kind).keys() & vars(base).keys() - _NOT_PASSED_OVER):
                    return (
                        f"compiled code would pass over {kind.__name__}.{name}; "
                        f"keep a {base.__name__} in the class, and do not extend one"
                    )
        return None

    def parts(self, value: Any) -> list[Any]:
        """What a copy of it would have to translate."""
        if isinstance(value, dict | MappingProxyType):
            return [*value, *value.values()]
        if isinstance(value, list | tuple | set | frozenset):
            return list(value)
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, MethodType | staticmethod | classmethod):
            return [value.__func__, getattr(value, "__self__", None)]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, Enum | type | ModuleType) or not self.owns(type(value)):
            return []
        state: Any = object.__getstate__(value)
        return [
            each
            for part in (state if type(state) is tuple else (state,))
            for each in (part or {}).values()
        ]

    def _used_by(self, function: FunctionType) -> Iterator[Any]:
        names = _names_in(function)
        holders = [function.__globals__]
        for namespace in holders:
            for value in (namespace[name] for name in names if name in namespace):
                if not isinstance(value, ModuleType):
                    yield value
                elif self.owns(value) and all(vars(value) is not each for each in holders):
                    holders.append(vars(value))
        yield from (cell.cell_contents for cell in function.__closure__ or ())
        yield from function.__defaults__ or ()
