"""Snapshots and catalogs are stored as zstd, whose checksum exposes a damaged one."""

import zstandard

DamagedData = zstandard.ZstdError

pack = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
unpack = zstandard.ZstdDecompressor().decompress
