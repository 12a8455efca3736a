"""`num` and `str` of frame headers and schema state: MessagePack's prefixes, little-endian."""

from struct import Struct

from relica.protocol.codes import ProtocolError

_FLOAT64 = 0xCB
_BODIES = {
    prefix: Struct("<" + letter)
    for prefix, letter in zip(range(0xCA, 0xD4), "fdBHIQbhiq", strict=True)
}
_INTEGER_RANGES = (
    (0xCC, 0, 1 << 8),
    (0xCD, 0, 1 << 16),
    (0xCE, 0, 1 << 32),
    (0xD0, -(1 << 7), 0),
    (0xD1, -(1 << 15), 0),
    (0xD2, -(1 << 31), 0),
)
_STR_LENGTHS = {0xD9: Struct("<B"), 0xDA: Struct("<H"), 0xDB: Struct("<I")}
_BYTES = [bytes([value]) for value in range(256)]


def encode_num(value: float) -> bytes:
    """An integer in its shortest form; a float, or an integer beyond 32 bits, as float 64."""
    if isinstance(value, int):
        if -32 <= value < 128:
            return _BYTES[value]
        for prefix, low, high in _INTEGER_RANGES:
            if low <= value < high:
                return _BYTES[prefix] + _BODIES[prefix].pack(value)
    return _BYTES[_FLOAT64] + _BODIES[_FLOAT64].pack(value)


def encode_str(text: str) -> bytes:
    body = text.encode(errors="replace")
    size = len(body)
    if size < 32:
        return _BYTES[0xA0 | size] + body
    prefix = 0xD9 if size < 1 << 8 else 0xDA if size < 1 << 16 else 0xDB
    return _BYTES[prefix] + _STR_LENGTHS[prefix].pack(size) + body


def starts_str(prefix: int) -> bool:
    return 0xA0 <= prefix < 0xC0 or prefix in _STR_LENGTHS


def decode_num(data: bytes, offset: int) -> tuple[int | float, int]:
    """The number at `offset`, and the offset after it."""
    _require(data, offset + 1)
    prefix = data[offset]
    if prefix < 0x80:
        return prefix, offset + 1
    if prefix >= 0xE0:
        return prefix - 256, offset + 1
    if prefix not in _BODIES:
        raise ProtocolError(f"byte {offset} does not start a number")
    return _unpack(_BODIES[prefix], data, offset + 1)


def decode_str(data: bytes, offset: int) -> tuple[str, int]:
    """The string at `offset`, and the offset after it."""
    _require(data, offset + 1)
    prefix = data[offset]
    if 0xA0 <= prefix < 0xC0:
        size, start = prefix & 0x1F, offset + 1
    elif prefix in _STR_LENGTHS:
        size, start = _unpack(_STR_LENGTHS[prefix], data, offset + 1)
    else:
        raise ProtocolError(f"byte {offset} does not start a string")
    end = start + size
    _require(data, end)
    return data[start:end].decode(errors="replace"), end


def _unpack(body: Struct, data: bytes, offset: int) -> tuple[int, int]:
    _require(data, offset + body.size)
    return body.unpack_from(data, offset)[0], offset + body.size


def _require(data: bytes, size: int) -> None:
    if len(data) < size:
        raise ProtocolError("the frame ends too early")
