"""Looks inside JSON data for differences."""

import reprlib
from typing import Any

from relica.sim.plain import child_path


class _Missing:
    """Stands for a key or an item that one side lacks."""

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
