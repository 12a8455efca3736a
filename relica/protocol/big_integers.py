"""Integers past MessagePack's 64 bits, as the extension that JavaScript SDKs read as a BigInt."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec.msgpack import Ext

from relica.protocol.codes import ProtocolError
from relica.sim.plain import MAX_DIGITS, MAX_INT, first_too_large

BIG_INTEGER = 0x42
"""Its bytes are big-endian two's complement."""

_LEAST, _MOST = -(1 << 63), (1 << 64) - 1
_KEPT = (bytes, bytearray, memoryview, datetime)


def with_big_integers(payload: Any) -> Any:
    """A copy that msgspec can encode, of a payload in which it has met such an integer."""

    def converted(value: Any) -> Any:
        if isinstance(value, int):
            if _LEAST <= value <= _MOST:
                return value
            if abs(value) > MAX_INT:
                too_large = f"the payload has an integer of more than {MAX_DIGITS} digits"
                raise OverflowError(first_too_large("payload", payload) or too_large)
            return Ext(BIG_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, signed=True))
        if isinstance(value, list | tuple | set | frozenset):
            return [converted(item) for item in value]
        if isinstance(value, dict):
            return {key: converted(item) for key, item in value.items()}
        if value is None or isinstance(value, (str, float, Ext, msgspec.Raw, *_KEPT)):
            return value
        try:
            return converted(msgspec.to_builtins(value, builtin_types=_KEPT))
        except TypeError:  # The encoder will say where it is.
            return value

    return converted(payload)


def read_big_integer(data: bytes) -> int:
    number = int.from_bytes(data, signed=True)
    if abs(number) > MAX_INT:
        raise ProtocolError(f"the payload has an integer of more than {MAX_DIGITS} digits")
    return number
