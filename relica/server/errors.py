"""What a client is told of an error: a status, a word for programs and a sentence for people."""

import logging
from typing import NamedTuple

import msgspec
from aiohttp import web

from relica.rooms.errors import MatchmakeError
from relica.rooms.sign_ins import Banned
from relica.sim import Refused
from relica.store import StoreUnavailable

log = logging.getLogger("relica.server")

_STATUS_BY_REASON = {
    "invalid": 400,
    "unauthorized": 401,
    "wrong_password": 401,
    "forbidden": 403,
    "not_found": 404,
    "timeout": 408,
    "link_expired": 410,
    "too_large": 413,
    "rate_limited": 429,
    "too_many_sockets": 429,
    "not_configured": 501,
    "provider_failed": 502,
    "full": 503,
    "busy": 503,
    "unavailable": 503,
}


class Failure(NamedTuple):
    """An error as a client sees it."""

    status: int
    reason: str
    message: str


def status_of(refusal: Refused) -> int:
    return 403 if isinstance(refusal, Banned) else _STATUS_BY_REASON.get(refusal.reason, 409)


def describe(error: Exception, request: web.Request) -> Failure:
    match error:
        case Refused():
            return Failure(status_of(error), error.reason, str(error))
        case MatchmakeError():
            return Failure(error.status, error.reason, str(error))
        case msgspec.ValidationError():
            return Failure(400, "invalid", str(error))
        case StoreUnavailable():
            return Failure(503, "unavailable", "the database is unavailable; try again shortly")
        case web.HTTPError():
            reason = error.reason.lower().replace(" ", "_")
            return Failure(error.status, reason, error.text or error.reason)
    # The path alone: a query string may hold a token.
    log.error("%s %r failed", request.method, request.path, exc_info=error)
    return Failure(500, "internal", "the server failed; its log has the cause")
