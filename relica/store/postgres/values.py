"""Python values as PostgreSQL's parameters. The server infers their types from the statement."""

from collections.abc import Sequence
from struct import Struct
from typing import Any

import psycopg
from msgspec import json
from psycopg.adapt import PyFormat, Transformer

TEXT, BINARY = 0, 1

Parameters = tuple[list[Any], list[int]]
"""Each value's bytes, or None, and its format."""

NO_PARAMETERS: Parameters = ([], [])

_ELEMENT_TYPES = {"bytea": 17, "text": 25}
_array_header = Struct("!5i").pack
_NULL_ELEMENT = b"\xff\xff\xff\xff"
_dumpers = Transformer()


def encode_text(text: str) -> bytes:
    if "\0" in text:  # libpq would silently stop at it.
        raise psycopg.DataError("PostgreSQL's text cannot hold the character NUL (0x00)")
    return text.encode()


def encode_row(row: Sequence[Any]) -> Parameters:
    values: list[Any] = []
    formats = [TEXT] * len(row)
    for value in row:
        if isinstance(value, str):
            value = encode_text(value)
        elif isinstance(value, int):  # A bool too: 1 and 0 suit both kinds of column.
            value = b"%d" % value
        elif isinstance(value, bytes | bytearray | memoryview):
            formats[len(values)] = BINARY
        elif isinstance(value, float) and value.is_integer():
            value = b"%d" % value
        elif value is not None:
            value = list(value) if isinstance(value, tuple) else value
            value = _dumpers.get_dumper(value, PyFormat.TEXT).dump(value)
        values.append(value)
    return values, formats


def encode_columns(kinds: Sequence[str], rows: Sequence[Sequence[Any]]) -> Parameters:
    """One array for each column."""
    values, formats = [], []
    for kind, column in zip(kinds, zip(*rows, strict=True), strict=True):
        # Without escapes, a JSON array is PostgreSQL's but for its brackets, and is built in C.
        if kind != "bytea" and b"\\" not in (listed := json.encode(column)):
            values.append(b"{%b}" % listed[1:-1])
            formats.append(TEXT)
        else:
            values.append(_binary_array(kind, column))
            formats.append(BINARY)
    return values, formats


def _binary_array(kind: str, column: Sequence[Any]) -> bytes:
    parts = [_array_header(1, 1, _ELEMENT_TYPES[kind], len(column), 1)]
    for value in column:
        if value is None:
            parts.append(_NULL_ELEMENT)
        else:
            data = value.encode() if kind == "text" else value
            parts += (len(data).to_bytes(4), data)
    return b"".join(parts)
