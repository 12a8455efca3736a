"""Snapshots and catalogs are stored as zstd, whose checksum exposes a damaged one."""

import zstandard

DamagedData = zstandard.ZstdError

pack = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
unpack = zstandard.ZstdDecompressor().decompress

SEPARATOR = b"\0"
"""Never a part of JSON."""


def pack_save(state: bytes, forecast: bytes = b"") -> bytes:
    """In one frame, where the state that ends a forecast costs little beside its near twin."""
    return pack(SEPARATOR.join((state, forecast)) if forecast else state)


def unpack_save(data: bytes) -> tuple[bytes, bytes]:
    """The state, and the forecast if there is one."""
    state, _, forecast = unpack(data).partition(SEPARATOR)
    return state, forecast
