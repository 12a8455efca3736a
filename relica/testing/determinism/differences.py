"""Looks inside JSON data for differences."""

import reprlib
from typing import Any

from relica.sim.plain import child_path


class _Missing:
    """Stands for a key or an item that one side lacks."""

    def __repr__(self) -> str:
        return "missing"


_MISSING = _Missing()


def difference(root: str, actual: Any, expected: Any, *labels: str) -> str | None:
    """In words, with a label for each side. Unlike `==`, it tells True from 1."""
    if repr(actual) != repr(expected) and (found := first_difference(root, actual, expected)):
        path, actual_text, expected_text = found
        return f"{path} is {actual_text} {labels[0]}, but {expected_text} {labels[1]}"
    return None


def first_difference(path: str, actual: Any, expected: Any) -> tuple[str, str, str] | None:
    """The first path at which two values differ, and what each holds there."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key in expected | actual:
            values = actual.get(key, _MISSING), expected.get(key, _MISSING)
            if found := first_difference(child_path(path, key), *values):
                return found
        # Loops follow the order of keys, so it is part of the state.
        for key, expected_key in zip(actual, expected, strict=True):
            if key != expected_key:
                return f"the next key of {path}", repr(key), repr(expected_key)
        return None
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        for index in range(max(len(actual), len(expected))):
            items = (side[index] if index < len(side) else _MISSING for side in (actual, expected))
            if found := first_difference(f"{path}[{index}]", *items):
                return found
        return None
    if type(actual) is type(expected) and actual == expected:
        return None
    return path, reprlib.repr(actual), reprlib.repr(expected)
