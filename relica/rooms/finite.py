"""Keeps NaN and the infinities out of a payload's floats, where they would pass most checks."""

from math import isfinite
from typing import Any

import msgspec
from msgspec import inspect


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
    """Raises `msgspec.ValidationError`, as any other wrong value does."""
    kind = type(value)
    if kind is float:
        if not isfinite(value):
            raise msgspec.ValidationError(f"Expected a finite number, got {value}")
    elif kind is dict or kind is list:
        for child in value.values() if kind is dict else value:
            require_finite(child)
