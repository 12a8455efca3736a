"""Names places inside JSON data, as in `state.heroes[2].hp`."""

import json
from collections.abc import Callable
from typing import Any

ENCODING_ERRORS = (TypeError, ValueError, OverflowError, RecursionError)

MAX_DIGITS = 300
MAX_INT = int("9" * MAX_DIGITS)
"""The largest integer in a state, a command, a view or an event. A float can still show it."""
TOO_LARGE = f"has more than {MAX_DIGITS} digits; cap it or use a larger unit"


class JsonBytes(bytes):
    """JSON text that brings its own decoder, so that a server can use one which browsers lack."""

    __slots__ = ()

    def parse(self) -> Any:
        return json.loads(self)


def child_path(path: str, key: Any) -> str:
    return f"{path}.{key}" if isinstance(key, str) and key.isidentifier() else f"{path}[{key!r}]"


def first_too_large(path: str, value: Any) -> str | None:
    """Says where `value`, which must have no cycle, holds an integer past the limit."""
    if isinstance(value, int):
        return None if -MAX_INT <= value <= MAX_INT else f"{path} {TOO_LARGE}"
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if why := first_too_large("", item):
                return child_path(path, key) + why
    return None


def find_unencodable(path: str, value: Any, encode: Callable[[Any], object]) -> str:
    """Says where in `value`, which `encode` has refused, the cause lies."""

    def refused(part: Any) -> bool:
        try:
            encode(part)
        except ENCODING_ERRORS:
            return True
        return False

    parents: list[tuple[str, object]] = []
    while isinstance(value, dict | list | tuple):
        for parent_path, parent in parents:
            if parent is value:
                return f"{path} leads back to {parent_path}; store an id instead"
        parents.append((path, value))
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(value, dict) and refused({key: None}):
                return f"{path} has the key {key!r:.80}, which is not a string"
            if refused(item):
                path, value = child_path(path, key), item
                break
        else:
            return f"{parents[0][0]} is nested too deep"
    if why := first_too_large(path, value):
        return why
    found = repr(value) if isinstance(value, float) else f"of type {type(value).__name__}"
    return f"{path} is {found}, which cannot be encoded"
