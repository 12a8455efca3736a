"""Which of the things outside a game surely read the clock, or roll dice that no state holds."""

import random
import sys
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from relica.runtime.inspection.names import Link, is_a
from relica.runtime.inspection.ownership import Outside, outside_name
from relica.runtime.inspection.uses import Constant, Use
from relica.sim.rng import Dice

CLOCK, DICE = "clock", "dice"

_CLOCKS = {
    *(
        f"time.{name}{unit}"
        for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time")
        for unit in ("", "_ns")
    ),
    *("time.clock_gettime", "time.clock_gettime_ns", "timeit.default_timer", "os.times"),
    *("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.datetime.today"),
    *("datetime.date.today", "arrow.now", "arrow.utcnow", "pendulum.now", "pendulum.today"),
}
_CLOCKS_BY_DEFAULT = {
    **dict.fromkeys(("time.gmtime", "time.localtime", "time.ctime", "time.asctime"), 0),
    "time.strftime": 1,
}
"""The position of the argument without which each reads the clock."""

_DICE = {"os.urandom", "os.getrandom", "ssl.RAND_bytes", *(f"uuid.uuid{n}" for n in "14678")}
_DICE_MODULES = ("random.", "secrets.", "numpy.random.")
_SEEDABLE = {
    *("Random", "RandomState", "default_rng", "SeedSequence"),
    *("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"),
}
_NO_DICE = {"compare_digest", "Generator", "BitGenerator"}
_GENERATORS = ("random.Random", "numpy.random.Generator", "numpy.random.RandomState")
_HOMES = {"posix": "os", "nt": "os", "_blake2": "hashlib"}


def public_name(link: Link) -> str:
    """`datetime.datetime.now`, by whatever names the game came to it. Empty for plain data."""
    value, steps = link.slot.value, link.steps
    if type(value) is Outside:
        return value.name
    if type(value) in (BuiltinFunctionType, MethodType) and is_generator(value.__self__):
        return f"{_home(type(value.__self__)).rpartition('.')[0]}.{value.__name__}"
    if type(value) in (BuiltinFunctionType, FunctionType) or is_a(value, type | ModuleType):
        return ".".join((_home(value), *steps))
    if type(value).__name__.startswith("cython_func"):
        return _home(value)
    return ""


def is_generator(value: Any) -> bool:
    kind = type(value)
    return issubclass(kind, random.Random | Dice) or (
        kind.__name__ in ("Generator", "RandomState") and _home(kind) in _GENERATORS
    )


def ambient_kind(name: str, use: Use | None) -> str | None:
    """`CLOCK`, `DICE` or None, for a name as `use` uses it."""
    if name in _CLOCKS:
        return CLOCK
    if name in _CLOCKS_BY_DEFAULT:
        return CLOCK if _lacks_argument(use, _CLOCKS_BY_DEFAULT[name]) else None
    if name in _DICE:
        return DICE
    for module in _DICE_MODULES:
        if name.startswith(module):
            member = name.removeprefix(module).partition(".")[0]
            if member in _SEEDABLE:
                return DICE if name == module + member and _lacks_argument(use, 0) else None
            return None if member in _NO_DICE or member.isupper() else DICE
        if f"{name}." == module and (use is None or not (use.aliased or use.assigned)):
            return DICE  # The module itself, handed on as a generator.
    return None


def _lacks_argument(use: Use | None, position: int) -> bool:
    if use is None or use.arguments is None:
        return False
    return use.arguments[position:] in ([], [Constant(None)])


def _home(value: Any) -> str:
    """Its name, without the private modules that it is written in."""
    top, *rest = outside_name(value).split(".")
    if top == "numpy" and rest[:1] == ["random"]:
        rest = [rest[0], *rest[1:][-1:]]
    if top.removeprefix("_") in sys.stdlib_module_names:
        top = top.removeprefix("_")
    return ".".join((_HOMES.get(top, top), *rest))
