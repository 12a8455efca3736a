"""A small checker for plain data, since the reference runs where only the standard library is.

A shape is a function of a value and the tables that ids may refer to. It returns a checked copy
with defaults filled in, or raises `Mismatch`.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

Tables = Mapping[str, Collection[str]] | None
Shape = Callable[[Any, Tables], Any]

_ID_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_"


class Mismatch(Exception):
    """What is wrong with a value, and the path to it."""

    def __init__(self, problem: str, *path: str) -> None:
        self.problem = problem
        self.path = list(path)

    def __str__(self) -> str:
        place = "".join(step if step.startswith("[") else f".{step}" for step in self.path)
        return f"{place.removeprefix('.')}: {self.problem}" if place else self.problem


def _brief(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a table"
    if isinstance(value, int) and value.bit_length() > 64:
        return "a huge number"
    return repr(value)[:50]


def _expected(what: str, value: Any) -> Mismatch:
    return Mismatch(f"expected {what}, not {_brief(value)}")


def integer(low: int, high: int) -> Shape:
    def check(value: Any, tables: Tables) -> int:
        if type(value) is not int or not low <= value <= high:
            raise _expected(f"a whole number from {low:,} to {high:,}", value)
        return value

    vars(check)["bounds"] = low, high
    return check


def _bounds(shape: Shape) -> tuple[int, int]:
    """Every wake checks a save, so `record` passes a number within these without a call."""
    return getattr(shape, "bounds", (1, 0))


def boolean(value: Any, tables: Tables) -> bool:
    if type(value) is not bool:
        raise _expected("true or false", value)
    return value


def text(max_bytes: int) -> Shape:
    def check(value: Any, tables: Tables) -> str:
        if type(value) is not str or not 0 < len(value.encode(errors="replace")) <= max_bytes:
            raise _expected(f"text of 1 to {max_bytes} bytes", value)
        if not value.isprintable() and any(c < " " or "\ud800" <= c <= "\udfff" for c in value):
            raise _expected("text without control characters", value)
        return value

    return check


def identifier(value: Any, tables: Tables) -> str:
    if type(value) is not str or not 0 < len(value) <= 32 or value.strip(_ID_CHARACTERS):
        raise _expected("an id of 1 to 32 small letters, digits and underscores", value)
    return value


def colour(value: Any, tables: Tables) -> str:
    is_text = type(value) is str and len(value) == 7
    if not is_text or value.lower().rstrip("0123456789abcdef") != "#":
        raise _expected('a colour like "#80c0ff"', value)
    return str(value)


def one_of(*choices: str) -> Shape:
    known = frozenset(choices)

    def check(value: Any, tables: Tables) -> str:
        if type(value) is not str or value not in known:
            raise _expected(f"one of {', '.join(choices)}", value)
        return value

    return check


def reference(table: str) -> Shape:
    """The id of a row of `table`. Without tables, any id will do."""

    def check(value: Any, tables: Tables) -> str:
        if tables is None or type(value) is not str:
            return identifier(value, tables)
        if value not in tables[table]:
            raise Mismatch(f"{_brief(value)} is not among the {table}")
        return value

    return check


def list_of(shape: Shape, shortest: int, longest: int, unique: str = "") -> Shape:
    """`unique` names a key whose value no two records may share."""

    def check(value: Any, tables: Tables) -> list[Any]:
        if type(value) is not list:
            raise _expected("a list", value)
        if not shortest <= len(value) <= longest:
            raise Mismatch(f"expected {shortest} to {longest} entries, not {len(value)}")
        checked: list[Any] = []
        try:
            for entry in value:
                checked.append(shape(entry, tables))
        except Mismatch as mismatch:
            label = entry.get("id") if isinstance(entry, dict) else None
            mismatch.path.insert(0, f"[{_brief(label) if label else len(checked)}]")
            raise
        seen = set()
        for key in [entry[unique] for entry in checked] if unique else ():
            if key in seen:
                raise Mismatch(f"the {unique} {key!r} is used twice")
            seen.add(key)
        return checked

    return check


def mapping(key_shape: Shape, value_shape: Shape, **exceptions: Shape) -> Shape:
    """A table of like values, but for the keys in `exceptions`."""

    def check(value: Any, tables: Tables) -> dict[str, Any]:
        if type(value) is not dict:
            raise _expected("a table", value)
        checked = {}
        try:
            for key, entry in value.items():
                key_shape(key, tables)
                checked[key] = exceptions.get(key, value_shape)(entry, tables)
        except Mismatch as mismatch:
            mismatch.path.insert(0, str(key)[:50])
            raise
        return checked

    return check


def record(fields: Mapping[str, Shape], **defaults: Any) -> Shape:
    """A table with these keys alone. One whose default is None may be absent or null."""
    plan = [(key, shape, *_bounds(shape)) for key, shape in fields.items()]

    def check(value: Any, tables: Tables) -> dict[str, Any]:
        if type(value) is not dict:
            raise _expected("a table", value)
        checked: dict[str, Any] = {}
        try:
            if not value.keys() <= fields.keys():
                key = next(key for key in value if key not in fields)
                raise Mismatch(f"unknown key; the keys here are {', '.join(fields)}")
            for key, shape, low, high in plan:
                entry = value.get(key)
                if type(entry) is int and low <= entry <= high:
                    checked[key] = entry
                    continue
                if entry is None:
                    if key not in defaults:
                        raise Mismatch("this key is missing")
                    entry = defaults[key]
                checked[key] = None if entry is None else shape(entry, tables)
        except Mismatch as mismatch:
            mismatch.path.insert(0, str(key)[:50])
            raise
        return checked

    return check
