"""The input channel of 0.18: the frames that carry inputs, and the stamp that acknowledges them."""

from collections.abc import Callable, Iterator, Sequence
from struct import Struct
from struct import error as StructError
from typing import Any, NamedTuple

from relica.protocol.codes import TIMED, FrameCode, ProtocolError
from relica.protocol.primitives import decode_num, decode_str, encode_num

ReadValue = Callable[[bytes, int], tuple[Any, int]]
"""Gives the value at an offset, and the offset after it."""

_OPERATION, _DELETE = 0xC0, 0x40
_SELECT_ROOT = b"\xff\x00"
_LONGEST_RING = 64
_MOST_NEW_IN_A_RING = 8  # A WebSocket loses nothing, so the SDK sends one.
_STAMP, _UINT16, _UINT32 = Struct("<BII"), Struct("<H"), Struct("<I")
_SIZED = "boolean int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64"
_LETTERS = dict(zip(_SIZED.split(), "?bBhHiIqQfd", strict=True))
_RENDER_TIME, _TICK_RATE, _PATCH_RATE, _SUB_STEPS, _RECKON_TIME = 1, 2, 4, 8, 16


class Received(NamedTuple):
    """One input. Its times are milliseconds since the room began, or 0 if it has none."""

    number: int
    values: dict[int, Any]
    """By the field's index: all that the client has set so far, and not only what changed."""
    render_time: float
    reckon_time: float


def value_reader(wire: str) -> ReadValue:
    """For a primitive type, as the handshake names it."""
    if wire in ("number", "string"):
        return decode_num if wire == "number" else decode_str
    body = Struct("<" + _LETTERS[wire.removeprefix("big")])
    return lambda data, offset: (body.unpack_from(data, offset)[0], offset + body.size)


def input_sections(
    description: bytes,
    is_stamped: bool,
    tick_rate: float | None,
    patch_rate: float | None,
    sub_steps: int,
) -> bytes:
    """The end of JOIN_ROOM. `description` has its length. Both times are asked for, or none."""
    rates = {
        _TICK_RATE: tick_rate,
        _PATCH_RATE: patch_rate and round(patch_rate),
        _SUB_STEPS: sub_steps if sub_steps > 1 else None,
    }
    given = {flag: rate for flag, rate in rates.items() if rate}
    flags = sum(given) | (_RENDER_TIME | _RECKON_TIME) * is_stamped
    options = b"".join([bytes([flags]), *map(encode_num, given.values())])
    return b"\x01" + description + b"\x02" + encode_num(len(options)) + options


def timed_frame(frame: bytes, room_time: int, acknowledged: int) -> bytes:
    """A state or patch frame that also says its time, and the last input that it reflects."""
    stamp = _STAMP.pack(frame[0] | TIMED, room_time & 0xFFFFFFFF, acknowledged & 0xFFFFFFFF)
    return stamp + frame[1:]


def read_timed_frame(frame: bytes) -> tuple[bytes, int, int]:
    """The reverse of `timed_frame`."""
    code, room_time, acknowledged = _STAMP.unpack_from(frame)
    return bytes([code ^ TIMED]) + frame[_STAMP.size :], room_time, acknowledged


def input_frame(fields: bytes, time_passed: int, render_delay: int) -> bytes:
    """As a client sends it. `time_passed` counts from its last input."""
    stamp = encode_num(time_passed) + _UINT16.pack(render_delay)
    return bytes([FrameCode.INPUT | TIMED]) + stamp + fields


class InputReader:
    """Reads one socket's inputs, each of which says only how it differs from the last."""

    def __init__(self, fields: Sequence[ReadValue]) -> None:
        self.count = 0
        """The number of the last input. Only a ring of inputs numbers them itself."""
        self._fields = fields
        self._values: dict[int, Any] = {}
        self._reckon_time = 0

    def read(self, frame: bytes) -> list[Received]:
        """The inputs that are new. Raises only `ProtocolError`."""
        try:
            if frame[0] & ~TIMED == FrameCode.INPUT:
                return [self._read_one(frame)]
            return list(self._read_ring(frame))
        except (StructError, IndexError):
            raise ProtocolError("the input is cut short, or has a field that is unknown") from None

    def _read_one(self, frame: bytes) -> Received:
        self.count += 1
        if not frame[0] & TIMED:
            return self._apply(frame[1:], 0, 0)
        passed, offset = _whole(frame, 1)
        self._reckon_time += passed
        (delay,) = _UINT16.unpack_from(frame, offset)
        return self._apply(frame[offset + 2 :], self._reckon_time, delay)

    def _read_ring(self, frame: bytes) -> Iterator[Received]:
        """With `mode: "unreliable"`, a frame repeats the last few inputs, oldest first."""
        times: list[int] = []
        delays: list[int] = []
        offset, new = 1, 0
        if frame[0] & TIMED:
            size, offset = _whole(frame, offset)
            _check_ring(size, new)
            times, offset = _series(frame, offset, size, _UINT32)
            delays, offset = _series(frame, offset, size, _UINT16)
        first, offset = _whole(frame, offset)
        number = first
        while offset < len(frame):
            size, start = _whole(frame, offset)
            if not start <= (offset := start + size) <= len(frame):
                raise IndexError
            stamp = (times.pop(), delays.pop()) if frame[0] & TIMED else (0, 0)
            new += number > self.count
            _check_ring(number - first + 1, new)
            if number > self.count:
                self.count = number
                yield self._apply(frame[start:offset], *stamp)
            number += 1

    def _apply(self, changes: bytes, reckon_time: int, delay: int) -> Received:
        values = self._values
        offset = len(_SELECT_ROOT) if changes.startswith(_SELECT_ROOT) else 0
        for _ in self._fields:
            if offset >= len(changes):
                break
            index = changes[offset] & ~_OPERATION
            if changes[offset] & _OPERATION == _DELETE:
                values.pop(index, None)
                offset += 1
            else:
                values[index], offset = self._fields[index](changes, offset + 1)
        if offset < len(changes):
            raise ProtocolError("the input has a field twice, or one that is unknown")
        return Received(self.count, values.copy(), max(reckon_time - delay, 0), max(reckon_time, 0))


def _check_ring(size: int, new: int) -> None:
    if size > _LONGEST_RING or new > _MOST_NEW_IN_A_RING:
        limits = f"{_LONGEST_RING} inputs, and {_MOST_NEW_IN_A_RING} that are new"
        raise ProtocolError(f"a frame may have at most {limits}")


def _series(frame: bytes, offset: int, size: int, newest: Struct) -> tuple[list[int], int]:
    """Newest first. Each number after the first is how much less the next is."""
    series = list(newest.unpack_from(frame, offset))
    offset += newest.size
    for _ in range(size - 1):
        less, offset = _whole(frame, offset)
        series.append(series[-1] - less)
    return series, offset


def _whole(frame: bytes, offset: int) -> tuple[int, int]:
    number, end = decode_num(frame, offset)
    if not isinstance(number, int):
        raise ProtocolError(f"byte {offset} does not start an integer")
    return number, end
