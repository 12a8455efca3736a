"""Looks inside JSON data for differences, and for what a snapshot would change."""

import reprlib
from typing import Any

from relica.sim.exact import MAX_SAFE_INT
from relica.sim.plain import child_path


class _Missing:
    def __repr__(self) -> str:
        return "missing"


_MISSING = _Missing()


def first_difference(path: str, actual: Any, expected: Any) -> tuple[str, str, str] | None:
    """The first path at which two values differ, and what each holds there."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key in expected | actual:
            values = actual.get(key, _MISSING), expected.get(key, _MISSING)
            if difference := first_difference(child_path(path, key), *values):
                return difference
        # Loops follow the order of keys, so it is part of the state.
        for key, expected_key in zip(actual, expected, strict=True):
            if key != expected_key:
                return f"the next key of {path}", repr(key), repr(expected_key)
        return None
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        for index in range(max(len(actual), len(expected))):
            items = (side[index] if index < len(side) else _MISSING for side in (actual, expected))
            if difference := first_difference(f"{path}[{index}]", *items):
                return difference
        return None
    if type(actual) is type(expected) and actual == expected:
        return None
    return path, reprlib.repr(actual), reprlib.repr(expected)


def first_unsaveable(path: str, value: Any, seen: dict[int, str]) -> str | None:
    """What in `value` would not come back the same from a snapshot, on every machine."""
    if type(value) not in (dict, list):
        return None if _is_plain_scalar(value) else f"{path} {_scalar_problem(value)}"
    if id(value) in seen:
        return f"{path} is the same object as {seen[id(value)]}, but a restore makes two; copy it"
    seen[id(value)] = path
    is_dict = type(value) is dict
    for key, item in value.items() if is_dict else enumerate(value):
        if is_dict and type(key) is not str:
            return f"{path} has the key {key!r}, but JSON keys are strings; use str(key)"
        if not _is_plain_scalar(item) and (
            why := first_unsaveable(child_path(path, key), item, seen)
        ):
            return why
    return None


def _is_plain_scalar(value: Any) -> bool:
    if type(value) is int:
        return -MAX_SAFE_INT <= value <= MAX_SAFE_INT
    return value is None or type(value) in (str, bool)


def _scalar_problem(value: Any) -> str:
    if type(value) is int:
        return "is past 2^53, where JavaScript loses digits; cap it or use a larger unit"
    if type(value) is float:
        return f"is the float {value!r}; keep integers, in a smaller unit if need be, and use //"
    return (
        f"is of type {type(value).__name__}, which a snapshot does not keep; "
        "use a dict, list, str, int, bool or None"
    )
