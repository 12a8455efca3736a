"""Which outside names a simulation may use, and what to use in place of the others."""

import importlib

import relica.sim

CLOCK = "reads a clock or waits; use self.tick or self.now_ms"
DICE = (
    'is randomness from outside the state; use relica.sim.rng on self.state["rng"], '
    "or a typed game's self.dice"
)
IO = "is input or output; pass data in as the catalog or a command, and out with self.emit"
DYNAMIC = "reaches code that cannot be checked; name what you need directly"
IDENTITY = "differs between processes; use an id or a counter kept in the state"
LOCALE = "depends on the machine's locale; use plain sorted(), which orders by code point"
POWER = "may round differently on another machine; use relica.sim.exact.pow_int or compound"
INEXACT = "may round differently on another machine; use relica.sim.exact or a table of integers"
FLOAT_SUM = "rounds differently in other versions of Python; add integers (fixed point)"
SET_ORDER = "has no fixed order; use sorted() with no key, a list or a dict"
SHARED = "is shared by all rooms and lost in a restart; keep what changes in self.state"
NO_SOURCE = "has no Python source to check"
WHOLE_MODULE = "is passed around whole, which hides what is used; write module.name"

_ALLOWED_MODULES = (
    "abc bisect collections collections.abc contextlib copy dataclasses enum functools hashlib "
    "heapq itertools json math operator string struct typing"
)
_EXACT_MATH = (
    "ceil comb copysign e fabs factorial floor fmod gcd inf isfinite isinf isnan isqrt lcm "
    "perm pi prod sqrt tau trunc"
)
FOREIGN = (
    "is not something a simulation may import; use relica.sim, your own modules or "
    + ", ".join(_ALLOWED_MODULES.split())
)

_NAMES_BY_ADVICE = {
    CLOCK: "time datetime asyncio threading sched",
    DICE: "random secrets uuid os.urandom os.getrandom numpy.random",
    IO: "os io sys pathlib socket subprocess logging sqlite3 urllib http builtins.open "
    "builtins.print builtins.input builtins.breakpoint builtins.exit builtins.quit builtins.help",
    DYNAMIC: "importlib sys.modules builtins.eval builtins.exec builtins.compile builtins.globals "
    "builtins.__import__ builtins.__builtins__ builtins.__loader__ builtins.__spec__",
    IDENTITY: "builtins.id builtins.hash",
    LOCALE: "locale",
    POWER: "builtins.pow math.pow operator.pow operator.ipow",
    INEXACT: "cmath statistics",
    FLOAT_SUM: "math.fsum",
}
_ADVICE = {name: advice for advice, names in _NAMES_BY_ADVICE.items() for name in names.split()}

ATTRIBUTE_ADVICE = {
    "__hash__": IDENTITY,
    **dict.fromkeys(["__pow__", "__rpow__", "__ipow__"], POWER),
    **dict.fromkeys(
        ["__globals__", "__builtins__", "__import__", "__subclasses__", "__self__"], DYNAMIC
    ),
}


def advice_for_import(dotted: str) -> str | None:
    """What is wrong with importing a module, or a name from one, if anything is."""
    return None if dotted == "relica" or _is_allowed_module(dotted) else advice_for_use(dotted)


def advice_for_use(dotted: str) -> str | None:
    """What is wrong with using a name from outside the game, if anything is."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        prefix = ".".join(parts[:length])
        if prefix in _ADVICE:
            return _ADVICE[prefix]
        if _is_allowed_module(prefix):
            return _advice_for_member(prefix, parts[length]) if parts[length:] else WHOLE_MODULE
    if parts[0] == "relica" and parts[1:] and parts[1] in relica.sim.__all__:
        return None
    return FOREIGN


def _is_allowed_module(name: str) -> bool:
    return name in ("builtins", "relica.errors", "relica.sim", *_ALLOWED_MODULES.split())


def _advice_for_member(module_name: str, name: str) -> str | None:
    if module_name == "math":
        return None if name in _EXACT_MATH.split() else INEXACT
    # A module's own imports, such as typing.sys, are not part of what is allowed.
    module = importlib.import_module(module_name)
    member = getattr(module, name, None)
    is_foreign = isinstance(member, type(module)) and not member.__name__.startswith(module_name)
    return DYNAMIC if is_foreign or name == "__dict__" else None
