"""The two steps of a Colyseus join: matchmaking over HTTP, then the room's socket."""

from asyncio import get_running_loop
from collections.abc import Mapping
from typing import Any

from aiohttp import web

from relica.cluster.seat_request import SeatRequest
from relica.protocol.codes import CloseCode
from relica.protocol.frames import PING
from relica.rooms.errors import MatchmakeError
from relica.rooms.transport import Context, Packet
from relica.server.edge import EDGE, Edge
from relica.server.handshake import Handshake
from relica.server.late_refusals import NO_ROOM, refusal_in, refusing_reply
from relica.server.requests import bearer_token, json_response, read_json
from relica.server.sockets import Socket
from relica.sim import Refused

routes = web.RouteTableDef()

_LATENCY_SECONDS = 1


@routes.post("/matchmake/{method}/{target:.*}")
async def matchmake(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    ip = edge.proxies.client_ip(request)
    method, target = request.match_info["method"], request.match_info["target"]
    edge.joins.spend(ip)
    if method != "reconnect":  # The socket it replaces may still be counted.
        edge.sockets.check_capacity(ip)
    options = _as_javascript_reads(await read_json(request, object))
    context = _context(edge, bearer_token(request), request.headers, ip)
    try:
        return json_response(await edge.cluster.joins.matchmake(method, target, options, context))
    except MatchmakeError as error:
        if error.code == error.status:
            raise
        edge.traffic.refuse(error.reason)
        return json_response(refusing_reply(target, error))


def _as_javascript_reads(value: Any) -> Any:
    """JSON spells 1e20 as a whole number, which would go back to clients as a `BigInt`."""
    if isinstance(value, dict):
        return {key: _as_javascript_reads(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_javascript_reads(item) for item in value]
    if isinstance(value, int) and not -(1 << 63) <= value < 1 << 64:
        try:
            return float(value)
        except OverflowError:
            raise Refused("invalid", "a number in the join options is too large") from None
    return value


async def open_socket(edge: Edge, handshake: Handshake) -> None:
    ip = edge.proxies.client_ip(handshake)
    path, query = handshake.url.path, handshake.url.query
    try:
        edge.sockets.check_capacity(ip)
    except Refused as refusal:
        # A browser hides a failed handshake's reply from the page, but not a frame.
        returning = "reconnectionToken" in query
        code = CloseCode.MAY_TRY_RECONNECT if returning else CloseCode.WITH_ERROR
        handshake.accept(edge.sockets, ip).refuse(refusal, code)
        return
    socket = handshake.accept(edge.sockets, ip)
    if path == "/":
        socket.listen(_LatencyCheck(socket))
        return
    folder, _, room_id = path.rpartition("/")
    token = query.get("_authToken") or bearer_token(handshake)
    try:
        context = _context(edge, token, edge.other_sites.screen(handshake.headers), ip)
    except Refused as refusal:
        socket.refuse(refusal)
        return
    wanted = SeatRequest(
        room_id,
        query["sessionId"],
        process_id=folder.rpartition("/")[2],
        reconnection_token=query.get("reconnectionToken", ""),
        skip_handshake="skipHandshake" in query,
        context=context,
    )
    if room_id == NO_ROOM:
        wanted.connection(socket).refuse(refusal_in(wanted.session_id))
    else:
        await edge.cluster.sockets.seat(socket, wanted)


def _context(edge: Edge, token: str | None, headers: Mapping[str, str], ip: str) -> Context:
    if bearer := edge.accounts.tokens.bearer(token):
        return Context(token, headers, ip, bearer.account_id, bearer.sign_in)
    return Context(token, headers, ip)


class _LatencyCheck:
    """Answers the pings of a socket that only measures the way here, and soon closes it."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._timer = get_running_loop().call_later(
            _LATENCY_SECONDS, socket.close, CloseCode.NORMAL
        )

    def receive(self, data: bytes) -> None:
        self._socket.send(Packet(PING))

    def closed(self, code: int) -> None:
        self._timer.cancel()
