"""The WebSocket handshake, after which aiohttp lets go of the connection."""

import asyncio
import base64
import hashlib
import re
from typing import Any, NamedTuple, Self, cast

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError, HttpRequestParser, HttpVersion, HttpVersion11
from multidict import CIMultiDictProxy
from yarl import URL

from relica.protocol.codes import ProtocolError
from relica.protocol.extensions import answer_offers
from relica.server.sockets import Socket, Sockets
from relica.sim import Refused

_PROOF_SUFFIX = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # From RFC 6455.
_ACCEPT = (
    b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Accept: %b\r\n%b\r\n"
)
_KEY = re.compile(r"[A-Za-z0-9+/]{22}==")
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
    upgrades = hdrs.UPGRADE in headers and "websocket" in _words(headers, hdrs.UPGRADE)
    return upgrades and (url.path == "/" or "sessionId" in url.query)


class Handshake(NamedTuple):
    """A valid request for a Colyseus socket, on a connection that aiohttp does not hold."""

    url: URL
    headers: CIMultiDictProxy[str]
    remote: str | None
    transport: asyncio.Transport
    deflate: str | None
    """The answer to its offer of compression, if that is one to accept."""

    @classmethod
    def take_from(cls, request: web.Request) -> Self:
        transport = request.transport
        if transport is None or transport.is_closing():
            raise Refused("invalid", "the client has gone")
        if request.method != "GET" or request.body_exists:
            raise Refused("invalid", "a WebSocket handshake is a GET with no body")
        _check(request.version, request.headers)
        deflate = _deflate_answer(request.headers)
        # Told that the connection is lost, aiohttp frees its parser and task, and closes nothing.
        request.protocol.transport = None
        request.protocol.connection_lost(None)
        return cls(request.rel_url, request.headers, request.remote, transport, deflate)

    @classmethod
    def parse(cls, data: bytes, transport: asyncio.Transport) -> Self | None:
        """None unless these bytes are exactly one. aiohttp then reads them, and names any fault."""
        if not _looks_like_one(data):
            return None
        unused = cast(Any, None)  # The parser needs a protocol and a loop only for a body.
        parser = HttpRequestParser(unused, unused, 0, max_headers=_MOST_HEADERS)
        try:
            [(head, _)], _, _ = parser.feed_data(data)
            if not is_colyseus_socket(head.url, head.headers):
                return None
            _check(head.version, head.headers)
            deflate = _deflate_answer(head.headers)
        except (HttpProcessingError, ValueError, Refused, web.HTTPError):
            return None
        peer = transport.get_extra_info("peername")
        return cls(head.url, head.headers, peer[0] if peer else None, transport, deflate)

    def accept(self, sockets: Sockets, ip: str) -> Socket:
        deflates = bool(sockets.settings.deflate_from_bytes and self.deflate)
        key = self.headers[hdrs.SEC_WEBSOCKET_KEY].encode()
        proof = base64.b64encode(hashlib.sha1(key + _PROOF_SUFFIX).digest())
        socket = Socket(sockets, self.transport, ip, deflates)
        agreed = f"Sec-WebSocket-Extensions: {self.deflate}\r\n" if deflates else ""
        socket.write(_ACCEPT % (proof, agreed.encode()))
        return socket


def _looks_like_one(data: bytes) -> bool:
    """One whole GET with no body, which mentions WebSocket."""
    if not data.startswith(b"GET /") or len(data) > _LONGEST_PLAIN_BYTES:
        return False
    head, end, rest = data.lower().partition(_END_OF_HEAD)
    has_body = rest or b"content-length" in head or b"transfer-encoding" in head
    return bool(end) and b"websocket" in head and not has_body


def _check(version: HttpVersion, headers: CIMultiDictProxy[str]) -> None:
    """What section 4.2.1 of RFC 6455 asks of a request."""
    if headers.getall(hdrs.SEC_WEBSOCKET_VERSION, []) != ["13"]:
        spoken = {hdrs.SEC_WEBSOCKET_VERSION: "13", hdrs.UPGRADE: "websocket"}
        raise web.HTTPUpgradeRequired(text="only WebSocket version 13 is spoken", headers=spoken)
    if version < HttpVersion11 or hdrs.HOST not in headers:
        raise Refused("invalid", "a WebSocket handshake needs HTTP/1.1 and a Host header")
    if "upgrade" not in _words(headers, hdrs.CONNECTION):
        raise Refused("invalid", "a WebSocket handshake needs the header Connection: Upgrade")
    if not _KEY.fullmatch(",".join(headers.getall(hdrs.SEC_WEBSOCKET_KEY, []))):
        raise Refused("invalid", "Sec-WebSocket-Key must be 16 bytes in base64")


def _deflate_answer(headers: CIMultiDictProxy[str]) -> str | None:
    try:
        return answer_offers(", ".join(headers.getall(hdrs.SEC_WEBSOCKET_EXTENSIONS, [])))
    except ProtocolError as error:
        raise Refused("invalid", str(error)) from None


def _words(headers: CIMultiDictProxy[str], name: str) -> list[str]:
    return [word.strip() for word in ",".join(headers.getall(name, [])).lower().split(",")]
