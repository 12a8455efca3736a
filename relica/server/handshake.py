"""The WebSocket handshake, after which aiohttp lets go of the connection."""

import asyncio
import base64
import hashlib
from typing import Any, NamedTuple, Self, cast

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError, HttpRequestParser
from multidict import CIMultiDictProxy
from yarl import URL

from relica.server.sockets import Socket, Sockets
from relica.sim import Refused

_PROOF_SUFFIX = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # From RFC 6455.
_ACCEPT = (
    b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Accept: %b\r\n%b\r\n"
)
# With no context either way, one deflated frame suits every socket, and none holds a window.
_DEFLATE = (
    b"Sec-WebSocket-Extensions: permessage-deflate;"
    b" server_no_context_takeover; client_no_context_takeover\r\n"
)
_END_OF_HEAD = b"\r\n\r\n"
_LONGEST_PLAIN_BYTES = 8000  # Too short to break any of aiohttp's limits on a line.
_MOST_HEADERS = 128  # aiohttp's own limit.


class Upgraded(web.StreamResponse):
    """What a route returns once the connection is no longer aiohttp's to write to."""

    async def prepare(self, request: web.BaseRequest) -> None:
        self.force_close()

    async def write_eof(self, data: bytes = b"") -> None:
        pass


def is_colyseus_socket(url: URL, headers: CIMultiDictProxy[str]) -> bool:
    """Known by more than its path, which leaves `/` and `/a/b` free for a game's own routes."""
    upgrades = headers.get(hdrs.UPGRADE, "").lower() == "websocket"
    return upgrades and (url.path == "/" or "sessionId" in url.query)


class Handshake(NamedTuple):
    """A valid request for a Colyseus socket, on a connection that aiohttp does not hold."""

    url: URL
    headers: CIMultiDictProxy[str]
    remote: str | None
    transport: asyncio.Transport

    @classmethod
    def take_from(cls, request: web.Request) -> Self:
        transport = request.transport
        if transport is None or transport.is_closing():
            raise Refused("invalid", "the client has gone")
        if request.method != "GET" or not _is_version_13(request.headers):
            raise Refused("invalid", "this is not a version 13 WebSocket handshake")
        # Told that the connection is lost, aiohttp frees its parser and task, and closes nothing.
        request.protocol.transport = None
        request.protocol.connection_lost(None)
        return cls(request.rel_url, request.headers, request.remote, transport)

    @classmethod
    def parse(cls, data: bytes, transport: asyncio.Transport) -> Self | None:
        """None unless these bytes are exactly one. aiohttp then reads them, and names any fault."""
        if not _looks_like_one(data):
            return None
        unused = cast(Any, None)  # The parser needs a protocol and a loop only for a body.
        parser = HttpRequestParser(unused, unused, 0, max_headers=_MOST_HEADERS)
        try:
            [(head, _)], _, _ = parser.feed_data(data)
            if not (is_colyseus_socket(head.url, head.headers) and _is_version_13(head.headers)):
                return None
        except (HttpProcessingError, ValueError):
            return None
        peer = transport.get_extra_info("peername")
        return cls(head.url, head.headers, peer[0] if peer else None, transport)

    def accept(self, sockets: Sockets, ip: str) -> Socket:
        deflates = bool(sockets.settings.deflate_from_bytes) and self._offers_deflate()
        key = self.headers[hdrs.SEC_WEBSOCKET_KEY].encode()
        proof = base64.b64encode(hashlib.sha1(key + _PROOF_SUFFIX).digest())
        socket = Socket(sockets, self.transport, ip, deflates)
        socket.write(_ACCEPT % (proof, _DEFLATE if deflates else b""))
        return socket

    def _offers_deflate(self) -> bool:
        offers = self.headers.get(hdrs.SEC_WEBSOCKET_EXTENSIONS, "").split(",")
        return any(
            offer.strip().startswith("permessage-deflate") and "server_max_window_bits" not in offer
            for offer in offers
        )


def _looks_like_one(data: bytes) -> bool:
    """One whole GET with no body, which mentions WebSocket."""
    if not data.startswith(b"GET /") or len(data) > _LONGEST_PLAIN_BYTES:
        return False
    head, end, rest = data.lower().partition(_END_OF_HEAD)
    has_body = rest or b"content-length" in head or b"transfer-encoding" in head
    return bool(end) and b"websocket" in head and not has_body


def _is_version_13(headers: CIMultiDictProxy[str]) -> bool:
    key = headers.get(hdrs.SEC_WEBSOCKET_KEY, "")
    return headers.get(hdrs.SEC_WEBSOCKET_VERSION) == "13" and len(key) == 24 and key.isascii()
