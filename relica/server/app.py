"""The aiohttp application: routes, the one middleware and quiet logs."""

import logging
from collections.abc import Iterable

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from relica.rooms.error_feed import Sighting
from relica.rooms.errors import MatchmakeError
from relica.server import health, joining, tickets
from relica.server.auth import link_pages, popup_pages
from relica.server.auth import routes as auth
from relica.server.edge import EDGE, Edge
from relica.server.errors import describe
from relica.server.handshake import Handshake, Upgraded, is_colyseus_socket
from relica.server.limits import ceiling
from relica.server.requests import bearer, json_response
from relica.sim import Refused

_IDLE_SECONDS = 75  # Above the 60 s for which proxies commonly keep a connection.
_LONGEST_HEADER_BYTES = 16384  # What Node allows. The SDKs put a token in the socket's URL too.
GRACE_SECONDS = 5
_BODY_HEADERS = (hdrs.CONTENT_TYPE, hdrs.CONTENT_LENGTH)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp's report of a malformed request quotes its bytes, tokens included."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


_http_log = logging.getLogger("relica.server.http")
_http_log.addFilter(_is_our_fault)


def make_app(edge: Edge, game_routes: Iterable[web.AbstractRouteDef]) -> web.Application:
    app = web.Application(
        middlewares=[_front_door], client_max_size=ceiling(edge.settings.max_body_bytes)
    )
    app[EDGE] = edge
    app.on_response_prepare.append(edge.other_sites.add_cors_headers)
    app.on_response_prepare.append(edge.signed_in_requests.on_reply)
    for module in (auth, link_pages, popup_pages, tickets, joining, health):
        app.add_routes(module.routes)
    app.add_routes(game_routes)
    return app


def make_runner(app: web.Application) -> web.AppRunner:
    return web.AppRunner(
        app,
        access_log=None,
        logger=_http_log,
        auto_decompress=False,
        max_line_size=_LONGEST_HEADER_BYTES,
        max_field_size=_LONGEST_HEADER_BYTES,
        tcp_keepalive=False,  # Connections inherit it from the listening socket.
        keepalive_timeout=_IDLE_SECONDS,
        shutdown_timeout=GRACE_SECONDS,
    )


@web.middleware
async def _front_door(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if is_colyseus_socket(request.rel_url, request.headers):
            await joining.open_socket(request.app[EDGE], Handshake.take_from(request))
            return Upgraded()
        if request.method == "OPTIONS" and request.match_info.http_exception:
            return _preflight(request)
        headers = request.app[EDGE].other_sites.screen(request.headers)
        if headers is not request.headers:
            request = request.clone(headers=headers)
        return await handler(request)
    except (web.HTTPRedirection, web.HTTPSuccessful):
        raise
    except Exception as error:
        if request.writer.output_size:  # Too late for a reply: aiohttp cuts the connection.
            raise
        return _error_response(request, error)
    finally:
        request.app[EDGE].signed_in_requests.discard(request)


def _error_response(request: web.Request, error: Exception) -> web.Response:
    failure = describe(error, request)
    request.app[EDGE].traffic.refuse(failure.reason)
    if failure.reason == "internal" and not isinstance(error, MatchmakeError):
        resource = request.match_info.route.resource
        route = f"{request.method} {resource.canonical if resource else 'a socket'}"
        request.app[EDGE].errors.tell(Sighting(error, route, account=_sender(request)))
    code = error.code if isinstance(error, MatchmakeError) else failure.status
    body = {"error": failure.message, "reason": failure.reason, "code": code}
    response = json_response(body, failure.status)
    if isinstance(error, web.HTTPError):
        headers = error.headers.items()
        response.headers.extend((k, v) for k, v in headers if k not in _BODY_HEADERS)
    return response


def _sender(request: web.Request) -> str | None:
    try:
        return bearer(request).account_id
    except Refused:
        return None


def _preflight(request: web.Request) -> web.Response:
    asked = request.headers.get(hdrs.ACCESS_CONTROL_REQUEST_HEADERS, "")
    headers = {
        hdrs.ACCESS_CONTROL_ALLOW_METHODS: "GET, POST, PUT, PATCH, DELETE",
        hdrs.ACCESS_CONTROL_ALLOW_HEADERS: asked if asked.isascii() else "",
        hdrs.ACCESS_CONTROL_MAX_AGE: "2592000",
    }
    return web.Response(status=204, headers=headers)
