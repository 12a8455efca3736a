"""The client's end of a WebSocket, light enough for one core to hold many thousands."""

import asyncio
import zlib
from functools import lru_cache
from itertools import cycle
from typing import cast

_UPGRADE = (
    "GET {path} HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: cmVsaWNhIGxvYWQgYm90IQ==\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Extensions: permessage-deflate; server_no_context_takeover\r\n\r\n"
)
_BINARY, _DEFLATED_BINARY, _CLOSE, _PING, _PONG = 0x82, 0xC2, 0x88, 0x89, 0x8A
_MASK = b"mask"


@lru_cache(maxsize=256)
def _framed(first: int, payload: bytes) -> bytes:
    """Bots send nothing longer than 125 bytes."""
    masked = (byte ^ key for byte, key in zip(payload, cycle(_MASK)))
    return bytes([first, 0x80 | len(payload), *_MASK, *masked])


class Wire(asyncio.Protocol):
    """Turns a socket's bytes into messages for its subclass."""

    _transport: asyncio.Transport

    def __init__(self, host: str, path: str) -> None:
        self._upgrade = _UPGRADE.format(host=host, path=path).encode()
        self._unread = b""
        self._ending = "the connection was cut"
        self.bytes_received = 0

    def on_message(self, data: bytes) -> None:
        raise NotImplementedError

    def on_end(self, cause: str) -> None:
        raise NotImplementedError

    def send(self, data: bytes, first: int = _BINARY) -> None:
        if not self._transport.is_closing():
            self._transport.write(_framed(first, data))

    def hang_up(self, cause: str) -> None:
        self._ending = cause
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(self._upgrade)

    def connection_lost(self, exc: Exception | None) -> None:
        self.on_end(self._ending if exc is None else f"{self._ending}: {exc!r}")

    def data_received(self, data: bytes) -> None:
        self.bytes_received += len(data)
        data = self._unread + data
        if self._upgrade:
            head, complete, rest = data.partition(b"\r\n\r\n")
            if not complete:
                self._unread = data
                return
            if not head.startswith(b"HTTP/1.1 101"):
                self.hang_up(f"the upgrade was answered with {head.splitlines()[0]!r}")
                return
            self._upgrade, data = b"", rest
        self._unread = data[self._read_frames(data) :]

    def _read_frames(self, data: bytes) -> int:
        offset, size = 0, len(data)
        while size - offset >= 2:
            length, start = data[offset + 1], offset + 2
            if length >= 126:
                start += 2 if length == 126 else 8
                length = int.from_bytes(data[offset + 2 : start])
            if start + length > size:
                break
            first, offset = data[offset], start + length
            if first == _BINARY:
                self.on_message(data[start:offset])
            else:
                self._on_rare_frame(first, data[start:offset])
        return offset

    def _on_rare_frame(self, first: int, payload: bytes) -> None:
        if first == _PING:
            self.send(payload, _PONG)
        elif first == _DEFLATED_BINARY:
            self.on_message(
                zlib.decompressobj(-zlib.MAX_WBITS).decompress(payload + b"\0\0\xff\xff")
            )
        elif first == _CLOSE:
            self.hang_up(f"closed with code {int.from_bytes(payload[:2])}")
        else:
            self.hang_up(f"a frame began with byte {first}")
