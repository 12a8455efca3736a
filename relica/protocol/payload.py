"""Message payloads: MessagePack as JavaScript clients write and read it."""

import re
import struct
from typing import Any

import msgspec

from relica.protocol.codes import ProtocolError
from relica.protocol.records import MAX_SAFE_INTEGER, decode_with_records
from relica.sim.plain import find_unencodable

DEFAULT_MAX_NESTING = 32

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder().decode

# These patterns also match inside strings and numbers, which only costs the slower path.
_EXTENSION_FLOAT_OR_HUGE = re.compile(rb"[\xc7-\xc9\xcb\xd4-\xd8\xdd\xdf]")
_SAFE_WIDE_INTEGER = re.compile(rb"\xcf\x00[\x00-\x1f]|\xd3\xff[\xe0-\xff]")
_NOT_CONTAINERS = bytes({*range(256)} - {*range(0x80, 0xA0), 0xDC, 0xDE})

# How many bytes follow a prefix, and for strings and the like, how many of them hold a length.
_FIXED_SIZES = {
    **{0xA0 + size: size for size in range(32)},
    **dict(zip(range(0xCA, 0xD9), (4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17), strict=True)),
    0xC7: 1,
    0xC8: 1,
    0xC9: 1,
    0xDC: 2,
    0xDD: 4,
    0xDE: 2,
    0xDF: 4,
}
_LENGTH_SIZES = {first + step: 1 << step for first in (0xC4, 0xC7, 0xD9) for step in range(3)}


def encode_payload(value: object) -> bytes:
    """`UNSET` is no payload. Integers up to 2^53 reach JavaScript as numbers, not as BigInt."""
    if value is msgspec.UNSET:
        return b""
    try:
        data = _encode(value)
    except TypeError as error:
        raise TypeError(find_unencodable("payload", value, _encode)) from error
    return _widen_to_floats(data) if _SAFE_WIDE_INTEGER.search(data) else data


def decode_payload(data: bytes, max_nesting: int = DEFAULT_MAX_NESTING) -> Any:
    """No payload is `None`. Raises only `ProtocolError`."""
    if not data:
        return None
    if _is_plain(data, max_nesting):
        try:
            return _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError):
            pass  # The reader below mends lone surrogates, and names any other fault.
    try:
        return decode_with_records(data, max_nesting)
    except (IndexError, struct.error):
        raise ProtocolError("the payload ends too early") from None


def _is_plain(data: bytes, max_nesting: int) -> bool:
    if _EXTENSION_FLOAT_OR_HUGE.search(data):
        return False
    return len(data.translate(None, _NOT_CONTAINERS)) <= max_nesting


def _widen_to_floats(data: bytes) -> bytes:
    """Both forms take nine bytes, so one flat pass over the values can overwrite them in place."""
    result = bytearray(data)
    offset = 0
    while offset < len(data):
        prefix = data[offset]
        offset += 1
        if prefix in (0xCF, 0xD3):
            number = int.from_bytes(data[offset : offset + 8], signed=prefix == 0xD3)
            if abs(number) <= MAX_SAFE_INTEGER:
                struct.pack_into(">Bd", result, offset - 1, 0xCB, number)
        elif length_size := _LENGTH_SIZES.get(prefix):
            offset += length_size + int.from_bytes(data[offset : offset + length_size])
        offset += _FIXED_SIZES.get(prefix, 0)
    return bytes(result)
