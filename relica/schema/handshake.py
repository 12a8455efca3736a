"""Writes a description of classes as the bytes that end JOIN_ROOM.

A 0.17 decoder passes over the half that is for 0.18 by reading a number after each `ff`, until
that number is 0. Unity's throws if no number starts there. So in that half, an `ff` appears only
where it selects a structure.
"""

import struct
from collections import deque
from itertools import count
from typing import TypeAlias

from relica.protocol.primitives import encode_num, encode_str

Described: TypeAlias = "tuple[Described, ...] | list[Described] | str | int | bytes | None"
"""A tuple is an object, with its fields in order. Bytes are a value that is already encoded."""

_ADD = 0x80
_SELECT = b"\xff"
_SELECT_ROOT, _SELECT_FIRST_CHILD = b"\xff\x00", b"\xff\x01"
_UNKNOWN_SECTION = b"\x7f"


def encode_description(root: tuple[Described, ...]) -> bytes:
    """`root` in the format of state."""
    references = (number for number in count(1) if _SELECT not in encode_num(number))
    pending: deque[tuple[bytes, tuple[Described, ...] | list[Described]]] = deque([(b"", root)])
    out = bytearray()
    while pending:
        selection, holder = pending.popleft()
        out += selection
        for index, value in enumerate(holder):
            if value is None:
                continue
            out += bytes([_ADD, *_number(index)] if isinstance(holder, list) else [_ADD | index])
            if isinstance(value, tuple | list):
                reference = encode_num(next(references))
                pending.append((_SELECT + reference, value))
                out += reference
            elif isinstance(value, int):
                out += _number(value)
            else:
                out += encode_str(value) if isinstance(value, str) else value
    return bytes(out)


def join_halves(new: bytes, old: bytes) -> bytes:
    """0.18's description, then 0.17's in a section that 0.18 does not know.

    0.17 takes the first length's prefix for a field that it lacks, and skips to the `ff 00`.
    """
    first = _with_length(new, _SELECT_FIRST_CHILD)
    if first[0] < 0x80:  # A length with no prefix could name a field that 0.17 has.
        first = b"\xcc" + first
    return first + _UNKNOWN_SECTION + _with_length(_SELECT_ROOT + old, _SELECT_ROOT)


def _with_length(half: bytes, padding: bytes) -> bytes:
    while _SELECT in (length := encode_num(len(half))):
        half += padding
    return length + half


def _number(value: int) -> bytes:
    """Any `number` may be sent as a float, and -1 and 255 have no `ff` in that form."""
    shortest = encode_num(value)
    forms = shortest, struct.pack("<Bf", 0xCA, value), struct.pack("<Bd", 0xCB, value)
    return next((form for form in forms if _SELECT not in form), shortest)
