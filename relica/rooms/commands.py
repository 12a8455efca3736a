"""Checks what a client asks of a simulation, alike in every kind of room that has one."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from relica.rooms.finite import require_finite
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
    if payload not in (None, {}):
        raise Refused("invalid", f"{name} takes no payload")
    return None


def checked(value: Any, shape: Any, what: str) -> Any:
    """`value` as plain data, with the defaults of `shape` filled in."""
    if value is None and _is_object(shape):
        value = {}
    try:
        require_finite(value)  # No save or journal could hold the others.
        return msgspec.to_builtins(msgspec.convert(value, shape))
    except (msgspec.ValidationError, TypeError) as error:
        raise Refused("invalid", f"bad {what}: {error}") from None


@cache
def _is_object(shape: Any) -> bool:
    return isinstance(inspect.type_info(shape), _OBJECTS)
