"""A MessagePack reader for what msgpackr, the JavaScript SDKs' encoder, adds to the format.

Every plain object is a record: `d4 72 ID`, an array of keys, then a value for each key. Later in
the same message, the lone byte ID (0x40 to 0x7f) starts another object with those keys.
"""

import re
from struct import Struct
from typing import Any

import msgspec

from relica.protocol.big_integers import BIG_INTEGER, read_big_integer
from relica.protocol.codes import ProtocolError
from relica.sim.exact import MAX_SAFE_INT

_RECORD, _UNDEFINED, _TIMESTAMP = 0x72, 0x00, 0xFF
_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_NUMBERS = {
    prefix: Struct(">" + letter)
    for prefix, letter in zip(range(0xCA, 0xD4), "fdBHIQbhiq", strict=True)
}
_LENGTH_SIZES = {
    **{first + step: 1 << step for first in (0xC4, 0xC7, 0xD9) for step in range(3)},
    0xDC: 2,
    0xDD: 4,
    0xDE: 2,
    0xDF: 4,
}
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")


def decode_with_records(data: bytes, max_nesting: int) -> Any:
    """Data that ends too early may also raise `IndexError` or `struct.error`."""
    reader = _Reader(data, max_nesting)
    value = reader.value(0)
    if reader.offset != len(data):
        raise ProtocolError("the payload has bytes after its value")
    return value


class _Reader:
    """Reads one payload, remembering the record shapes that it defines."""

    __slots__ = ("data", "max_nesting", "offset", "shapes")

    def __init__(self, data: bytes, max_nesting: int) -> None:
        self.data = data
        self.max_nesting = max_nesting
        self.offset = 0
        self.shapes: dict[int, list[str]] = {}

    def value(self, depth: int) -> Any:
        prefix = self.data[self.offset]
        self.offset += 1
        if prefix < 0x80:
            return self.record(self.shapes[prefix], depth) if prefix in self.shapes else prefix
        if prefix < 0x90:
            return self.map(prefix & 0x0F, depth)
        if prefix < 0xA0:
            return self.array(prefix & 0x0F, depth)
        if prefix < 0xC0:
            return self.text(prefix & 0x1F)
        if prefix >= 0xE0:
            return prefix - 256
        if prefix in _NUMBERS:
            return self.number(prefix)
        if prefix in _CONSTANTS:
            return _CONSTANTS[prefix]
        if 0xD4 <= prefix <= 0xD8:
            return self.extension(self.offset - 1, 1 << (prefix - 0xD4), depth)
        return self.sized(prefix, depth)

    def sized(self, prefix: int, depth: int) -> Any:
        start = self.offset - 1
        if prefix not in _LENGTH_SIZES:
            raise ProtocolError(f"byte {start} of the payload is not MessagePack")
        size = int.from_bytes(self.take(_LENGTH_SIZES[prefix]))
        if prefix <= 0xC6:
            return self.take(size)
        if prefix <= 0xC9:
            return self.extension(start, size, depth)
        if prefix <= 0xDB:
            return self.text(size)
        return self.array(size, depth) if prefix <= 0xDD else self.map(size, depth)

    def take(self, size: int) -> bytes:
        start = self.offset
        self.offset = end = start + size
        if end > len(self.data):
            raise IndexError
        return self.data[start:end]

    def number(self, prefix: int) -> Any:
        body = _NUMBERS[prefix]
        (number,) = body.unpack_from(self.data, self.offset)
        self.offset += body.size
        # JavaScript has one number type, and sends integers beyond 32 bits as float 64.
        if prefix == 0xCB and 1 << 31 <= abs(number) <= MAX_SAFE_INT and number.is_integer():
            return int(number)
        return number

    def text(self, size: int) -> str:
        raw = self.take(size)
        try:
            return raw.decode()
        except UnicodeDecodeError:
            # Half an emoji, cut by `slice()`. Kept as it is, it could not be stored or sent on.
            return _SURROGATE.sub("\ufffd".encode(), raw).decode(errors="replace")

    def deeper(self, depth: int) -> int:
        if depth >= self.max_nesting:
            raise ProtocolError(f"the payload is nested more than {self.max_nesting} deep")
        return depth + 1

    def array(self, size: int, depth: int) -> list[Any]:
        depth = self.deeper(depth)
        return [self.value(depth) for _ in range(size)]

    def map(self, size: int, depth: int) -> dict[Any, Any]:
        depth = self.deeper(depth)
        return {_as_key(self.value(depth)): self.value(depth) for _ in range(size)}

    def record(self, keys: list[str], depth: int) -> dict[str, Any]:
        depth = self.deeper(depth)
        return {key: self.value(depth) for key in keys}

    def extension(self, start: int, size: int, depth: int) -> Any:
        body = self.take(1 + size)
        kind = body[0]
        if kind == _RECORD and size == 1:
            return self.record(self.define_shape(body[1], depth), depth)
        if kind in (_UNDEFINED, _TIMESTAMP) and size == 1:  # The latter is an invalid Date.
            return None
        if kind == BIG_INTEGER:
            return read_big_integer(body[1:])
        if kind != _TIMESTAMP:
            raise ProtocolError(f"MessagePack extension {kind} is not supported")
        try:
            return msgspec.msgpack.decode(self.data[start : self.offset])
        except (msgspec.DecodeError, ValueError, OverflowError):
            raise ProtocolError("the payload has a date outside the years 1 to 9999") from None

    def define_shape(self, shape_id: int, depth: int) -> list[str]:
        prefix = self.data[self.offset]
        if 0x40 <= shape_id < 0x80 and (0x90 <= prefix < 0xA0 or prefix in (0xDC, 0xDD)):
            keys: list[str] = self.value(depth)
            if all(type(key) is str for key in keys):
                self.shapes[shape_id] = keys
                return keys
        raise ProtocolError("the payload has a malformed record")


def _as_key(key: Any) -> Any:
    if isinstance(key, dict):
        raise ProtocolError("an object cannot be the key of a map")
    return tuple(map(_as_key, key)) if isinstance(key, list) else key
