"""The WebSocket handshake, after which aiohttp lets go of the connection."""

import base64
import hashlib

from aiohttp import hdrs, web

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


class Upgraded(web.StreamResponse):
    """What a route returns once the connection is no longer aiohttp's to write to."""

    async def prepare(self, request: web.BaseRequest) -> None:
        self.force_close()

    async def write_eof(self, data: bytes = b"") -> None:
        pass


def wants_socket(request: web.Request) -> bool:
    return request.headers.get(hdrs.UPGRADE, "").lower() == "websocket"


def accept(request: web.Request, sockets: Sockets, ip: str) -> Socket:
    key = request.headers.get(hdrs.SEC_WEBSOCKET_KEY, "")
    version = request.headers.get(hdrs.SEC_WEBSOCKET_VERSION)
    transport = request.transport
    if transport is None or transport.is_closing():
        raise Refused("invalid", "the client has gone")
    if request.method != "GET" or version != "13" or len(key) != 24 or not key.isascii():
        raise Refused("invalid", "this is not a version 13 WebSocket handshake")
    deflates = bool(sockets.settings.deflate_from_bytes) and _offers_deflate(request)
    proof = base64.b64encode(hashlib.sha1(key.encode() + _PROOF_SUFFIX).digest())
    transport.write(_ACCEPT % (proof, _DEFLATE if deflates else b""))
    # Told that the connection is lost, aiohttp frees its parser and task, and closes nothing.
    request.protocol.transport = None
    request.protocol.connection_lost(None)
    return Socket(sockets, transport, ip, deflates)


def _offers_deflate(request: web.Request) -> bool:
    offers = request.headers.get(hdrs.SEC_WEBSOCKET_EXTENSIONS, "").split(",")
    return any(
        offer.strip().startswith("permessage-deflate") and "server_max_window_bits" not in offer
        for offer in offers
    )
