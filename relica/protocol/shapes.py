"""Reads a client's data as the type that a game declared, whichever language sent it."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

T = TypeVar("T")

_RECORDS = (inspect.StructType, inspect.DataclassType, inspect.TypedDictType)
_ARRAYS = (inspect.CollectionType, inspect.TupleType, inspect.NamedTupleType)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")
# Whole pairs and other escapes are matched too, so that neither is mistaken for a lone half.
_JSON_ESCAPE = re.compile(r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f][\da-f]{2})|.)")


def convert_sent(value: Any, shape: type[T], builtin_types: Iterable[type] | None = None) -> T:
    """`msgspec.convert`, with Lua's `[]` for an empty object, and digits for an integer key."""
    try:
        return msgspec.convert(value, shape, builtin_types=builtin_types)
    except msgspec.ValidationError:
        mended = _mended(value, _type_info(shape))
    return msgspec.convert(mended, shape, builtin_types=builtin_types)


def decode_sent_json(body: bytes, shape: type[T]) -> T:
    """Like `convert_sent`, for JSON. Half of a character becomes U+FFFD, as in a message."""
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError):
        text = _JSON_ESCAPE.sub(_whole_or_replaced, body.decode(errors="replace"))
    mended = _mended(msgspec.json.decode(text), _type_info(shape))
    return msgspec.json.decode(msgspec.json.encode(mended), type=shape)


def _whole_or_replaced(escape: re.Match[str]) -> str:
    return "\ufffd" if escape[1] else escape[0]


_type_info: Callable[[Any], inspect.Type] = lru_cache(maxsize=1024)(inspect.type_info)


def _mended(value: Any, expected: inspect.Type) -> Any:
    if isinstance(value, dict):
        return _mend_object(value, _members(expected))
    if not isinstance(value, list):
        return value
    members = _members(expected)
    if arrays := [member for member in members if _is_array(member)]:
        return _mend_array(value, arrays)
    takes_object = any(isinstance(member, (*_RECORDS, inspect.DictType)) for member in members)
    return {} if takes_object and not value else value


def _mend_object(value: dict[Any, Any], members: list[inspect.Type]) -> dict[Any, Any]:
    for member in members:
        if isinstance(member, inspect.DictType):
            inner, keys = member.value_type, member.key_type
            return {_key(key, keys): _mended(item, inner) for key, item in value.items()}
        if isinstance(member, _RECORDS) and not _is_array(member):
            tag_field = getattr(member, "tag_field", None)
            if tag_field not in value or value[tag_field] == getattr(member, "tag", None):
                types = {field.encode_name: field.type for field in member.fields}
                known = types.keys() & value.keys()
                return value | {key: _mended(value[key], types[key]) for key in known}
    return value


def _key(key: Any, expected: inspect.Type) -> Any:
    """Only an integer's own spelling, or "1" and "01" would become one key."""
    is_digits = type(key) is str and _INTEGER.fullmatch(key)
    return int(key) if is_digits and all(map(_is_integer, _members(expected))) else key


def _is_integer(member: inspect.Type) -> bool:
    if isinstance(member, inspect.EnumType):
        return all(type(each.value) is int for each in member.cls)
    if isinstance(member, inspect.LiteralType):
        return all(type(each) is int for each in member.values)
    return isinstance(member, inspect.IntType)


def _mend_array(value: list[Any], members: list[Any]) -> list[Any]:
    for member in members:
        if isinstance(member, inspect.CollectionType):
            return [_mended(item, member.item_type) for item in value]
        tag = [] if getattr(member, "tag", None) is None else [member.tag]
        if value[: len(tag)] == tag:
            is_tuple = isinstance(member, inspect.TupleType)
            types = member.item_types if is_tuple else [field.type for field in member.fields]
            known = [*tag, *map(_mended, value[len(tag) :], types)]
            return known + value[len(known) :]
    return value


def _members(expected: inspect.Type) -> list[inspect.Type]:
    if isinstance(expected, inspect.Metadata):
        return _members(expected.type)
    if isinstance(expected, inspect.UnionType):
        return [member for choice in expected.types for member in _members(choice)]
    return [expected]


def _is_array(member: inspect.Type) -> bool:
    return isinstance(member, _ARRAYS) or getattr(member, "array_like", False)
