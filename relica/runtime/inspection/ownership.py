"""Which code is the game's own, and what to call the rest."""

import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

DICE_AND_MATHS = {"relica._core.dice": "relica.sim.rng", "relica._core.maths": "relica.sim.exact"}
"""The extensions that every game runs, and the names by which it knows them."""


class Outside(NamedTuple):
    """Something of Python's, Relica's or a library's. It counts by its dotted name alone."""

    name: str


class Ownership:
    """A game owns the packages that its classes come from, and all that is not installed."""

    def __init__(self, modules: Iterable[str]) -> None:
        self._homes = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
        self._known: dict[str, bool] = {}

    def owns_module(self, name: object) -> bool:
        if not isinstance(name, str):
            return True
        if name not in self._known:
            top = name.partition(".")[0]
            if top == "relica":
                is_a_game = name.startswith(("relica.games.", "relica._core."))
                self._known[name] = is_a_game and name not in DICE_AND_MATHS
            else:
                self._known[name] = top in self._homes or not _is_library(top)
        return self._known[name]

    def owns(self, value: Any) -> bool:
        """For a function, class or module."""
        if type(value) is FunctionType:
            return self.owns_module(value.__globals__.get("__name__"))
        if issubclass(type(value), ModuleType):
            return self.owns_module(vars(value).get("__name__"))
        # What `type()` or `exec` makes may claim any module, which then does not hold it.
        module = getattr(value, "__module__", None)
        if module in ("builtins", "abc", "types") and value.__flags__ & _MADE_AT_RUN_TIME:
            return getattr(sys.modules[module], value.__name__, None) is not value
        return self.owns_module(module)

    def imported(self, name: str, package: str | None) -> ModuleType | Outside:
        """Imports the game's own modules, so that it does not matter whether it has played yet."""
        with suppress(Exception, SystemExit):
            absolute = importlib.util.resolve_name(name, package)
            if self.owns_module(absolute):
                return importlib.import_module(absolute)
        return Outside(name)


_MADE_AT_RUN_TIME = 1 << 9


def outside_name(value: Any) -> str:
    """`random.choice`, whatever the game calls it. For a module, a class or anything callable."""
    if issubclass(type(value), ModuleType):
        return str(value.__name__)
    if type(value) in (BuiltinFunctionType, MethodType):
        owner = value.__self__
        if owner is not None and not issubclass(type(owner), ModuleType):
            is_class = issubclass(type(owner), type)
            return f"{outside_name(owner if is_class else type(owner))}.{value.__name__}"
    module = str(getattr(value, "__module__", None))
    return f"{DICE_AND_MATHS.get(module, module)}.{getattr(value, '__qualname__', '')}"


def _is_library(top: str) -> bool:
    module = sys.modules.get(top)
    try:
        spec = getattr(module, "__spec__", None) if module else importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return False
    if spec is None or top == "__main__":
        return False
    origin = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return (
        origin in ("built-in", "frozen")
        or origin.startswith(_standard_folders())
        or not {"site-packages", "dist-packages"}.isdisjoint(PurePath(origin).parts)
    )


@cache
def _standard_folders() -> tuple[str, str]:
    paths = sysconfig.get_paths()
    return paths["stdlib"], paths["platstdlib"]
