"""Checks what a client sends: its shape, its floats and its depth."""

from collections.abc import Mapping
from functools import cache
from math import isfinite
from typing import Any

import msgspec
from msgspec import inspect

from relica.protocol.shapes import convert_sent
from relica.sim import Refused

_OBJECTS = (inspect.StructType, inspect.DataclassType, inspect.TypedDictType, inspect.DictType)


def checked_payload(shapes: Mapping[str, Any], name: str | int, payload: Any) -> Any:
    """The payload of the command `name`, given each command's type, or None for no payload."""
    if name not in shapes:
        known = ", ".join(sorted(shapes)) or "none"
        raise Refused("unknown_command", f"there is no command {name!r}; the room takes {known}")
    shape = shapes[str(name)]
    if shape is not None:
        return checked(payload, shape, f"payload for {name}")
    if payload not in (None, {}, []):  # The last is an empty Lua table.
        raise Refused("invalid", f"{name} takes no payload")
    return None


def checked(value: Any, shape: Any, what: str) -> Any:
    """`value` as plain data, with the defaults of `shape` filled in."""
    if value is None and _is_object(shape):
        value = {}
    try:
        require_finite(value)  # No save or journal could hold the others.
        return msgspec.to_builtins(convert_sent(value, shape))
    except (msgspec.ValidationError, TypeError) as error:
        raise Refused("invalid", f"bad {what}: {error}") from None


@cache
def _is_object(shape: Any) -> bool:
    return isinstance(inspect.type_info(shape), _OBJECTS)


def takes_floats(shape: Any) -> bool:
    seen: set[int] = set()  # A type may contain itself.
    parts: list[Any] = [inspect.type_info(shape)]
    while parts:
        part = parts.pop()
        if isinstance(part, inspect.FloatType):
            return True
        if isinstance(part, tuple):
            parts += part
        elif isinstance(part, inspect.Type | inspect.Field) and id(part) not in seen:
            seen.add(id(part))
            parts += msgspec.structs.astuple(part)
    return False


def require_finite(value: Any) -> None:
    """NaN would pass most checks. It raises `msgspec.ValidationError`, as any wrong value does."""
    kind = type(value)
    if kind is float:
        if not isfinite(value):
            raise msgspec.ValidationError(f"Expected a finite number, got {value}")
    elif kind is dict or kind is list:
        for child in value.values() if kind is dict else value:
            require_finite(child)


def nests_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(nests_deeper(item, levels - 1) for item in items)
