"""WebSocket frames (RFC 6455) and per-message deflate (RFC 7692), with no I/O.

Libraries keep a task, a queue and a zlib stream for each connection, and frame a broadcast once
for each recipient. Here a frame is plain bytes that any number of sockets can share.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from relica._core.sending import frame as frame

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10

PROTOCOL_ERROR = 1002
UNSUPPORTED = 1003
NO_CODE = 1005
CUT = 1006
NOT_UTF8 = 1007
TOO_BIG = 1009

_FINAL, _DEFLATED, _RESERVED = 0x80, 0x40, 0x30
_MASKED = 0x80
_DEFLATE_END = b"\x00\x00\xff\xff"
_LAST_BLOCK = b"\x01\x00\x00\xff\xff"
_MOST_FINAL_BLOCKS = 64  # Each costs a new inflater, and senders write one at most.
_LONGEST_CONTROL = 125


class FrameError(Exception):
    """Bytes that end a socket, with the close code to send."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def deflated_frame(payload: bytes) -> bytes:
    """A frame that depends on no earlier one. It is plain if deflating would not shrink it."""
    deflater = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
    packed = (deflater.compress(payload) + deflater.flush(zlib.Z_SYNC_FLUSH))[: -len(_DEFLATE_END)]
    return frame(packed, BINARY | _DEFLATED) if len(packed) < len(payload) else frame(payload)


def close_frame(code: int, reason: str = "") -> bytes:
    if code == NO_CODE:
        return frame(b"", CLOSE)
    cut = reason.encode(errors="replace")[: _LONGEST_CONTROL - 2]
    return frame(code.to_bytes(2) + cut.decode(errors="ignore").encode(), CLOSE)


def can_be_sent(code: int) -> bool:
    return 3000 <= code <= 4999 or (1000 <= code <= 1014 and code not in (1004, NO_CODE, CUT))


def close_code(payload: bytes) -> int:
    if not payload:
        return NO_CODE
    code = int.from_bytes(payload[:2])
    if not can_be_sent(code):
        raise FrameError(PROTOCOL_ERROR, f"{code} is not a close code")
    try:
        payload[2:].decode()
    except UnicodeDecodeError:
        raise FrameError(NOT_UTF8, "a close reason must be UTF-8") from None
    return code


def _unmask(mask: bytes | bytearray, masked: bytes | bytearray) -> bytes:
    size = len(masked)
    if not size:
        return b""
    repeated = (mask * (size // 4 + 1))[:size]
    return (int.from_bytes(masked) ^ int.from_bytes(repeated)).to_bytes(size)


class FrameReader:
    """Turns a client's bytes into messages. Between messages it holds no buffer."""

    __slots__ = ("_first_byte", "_fragments", "_max_bytes", "_unread", "deflates")

    def __init__(self, max_bytes: int, deflates: bool) -> None:
        self.deflates = deflates
        self._max_bytes = max_bytes
        self._unread: bytearray | None = None
        self._fragments: bytearray | None = None
        self._first_byte = 0

    def feed(self, received: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield `(opcode, payload)` for each frame; an unfinished message is `CONTINUATION`."""
        data: bytes | bytearray = received
        if self._unread is not None:
            self._unread += received
            data = self._unread
        start, end = 0, len(data)
        while end - start >= 2:
            first, size, mask_at = data[start], data[start + 1] ^ _MASKED, start + 2
            if size >= 126:
                if size & _MASKED:
                    raise FrameError(PROTOCOL_ERROR, "a client must mask its frames")
                least, length_bytes = (126, 2) if size == 126 else (1 << 16, 8)
                mask_at += length_bytes
                if mask_at > end:
                    break
                size = int.from_bytes(data[start + 2 : mask_at])
                if not least <= size < 1 << 63:
                    raise FrameError(PROTOCOL_ERROR, "malformed WebSocket frame length")
            self._check_header(first, size)
            stop = mask_at + 4 + size
            if stop > end:
                break
            payload = _unmask(data[mask_at : mask_at + 4], data[mask_at + 4 : stop])
            start = stop
            yield self._assemble(first, payload)
        if start == end:
            self._unread = None
        elif start or self._unread is None:
            self._unread = bytearray(data[start:])

    def _check_header(self, first: int, size: int) -> None:
        opcode = first & 0x0F
        if opcode in (TEXT, BINARY):
            valid = self._fragments is None and (self.deflates or not first & _DEFLATED)
        elif opcode == CONTINUATION:
            valid = self._fragments is not None and not first & _DEFLATED
            size += len(self._fragments or b"")
        else:
            valid = opcode in (CLOSE, PING, PONG) and first == _FINAL | opcode
            valid, size = valid and size <= _LONGEST_CONTROL, 0
        if not valid or first & _RESERVED:
            raise FrameError(PROTOCOL_ERROR, "malformed WebSocket frame")
        self._check_size(size)

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise FrameError(TOO_BIG, f"a message may have at most {self._max_bytes} bytes")

    def _assemble(self, first: int, payload: bytes) -> tuple[int, bytes]:
        if first & CLOSE:  # The bit that all control frames have.
            return first & 0x0F, payload
        if self._fragments is not None:
            self._fragments += payload
            if not first & _FINAL:
                return CONTINUATION, b""
            first, payload, self._fragments = self._first_byte, bytes(self._fragments), None
        elif not first & _FINAL:
            self._first_byte, self._fragments = first, bytearray(payload)
            return CONTINUATION, b""
        return first & 0x0F, self._inflate(payload) if first & _DEFLATED else payload

    def _inflate(self, packed: bytes) -> bytes:
        """zlib stops at a final block, where a message need not. One that is cut short has none."""
        payload, rest = b"", packed + _DEFLATE_END + _LAST_BLOCK
        with suppress(zlib.error):
            for _ in range(_MOST_FINAL_BLOCKS):
                inflater = zlib.decompressobj(-zlib.MAX_WBITS, payload[-(1 << zlib.MAX_WBITS) :])
                payload += inflater.decompress(rest, self._max_bytes + 1 - len(payload))
                self._check_size(len(payload))
                if not inflater.eof:
                    break
                rest = inflater.unused_data
                if rest in (b"", _LAST_BLOCK, _DEFLATE_END + _LAST_BLOCK):
                    return payload
        raise FrameError(PROTOCOL_ERROR, "malformed deflate data")
