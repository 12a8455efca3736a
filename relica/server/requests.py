"""What a route needs: who is asking, what they sent, and a way to answer."""

import asyncio
from typing import TypeVar
from urllib.parse import parse_qsl

import msgspec
from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError

from relica.accounts.tokens import Bearer
from relica.protocol.shapes import decode_sent_json
from relica.rooms.payloads import nests_deeper
from relica.server.edge import EDGE
from relica.server.limits import RequestHead
from relica.sim import Refused

T = TypeVar("T")

BODY_SECONDS = 30


def bearer_token(request: RequestHead) -> str | None:
    scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def bearer(request: web.Request) -> Bearer:
    return request.config_dict[EDGE].accounts.tokens.require(bearer_token(request))


def account_id(request: web.Request) -> str:
    """The id of the signed-in account. With none, the request ends here with 401."""
    who = bearer(request)
    request.config_dict[EDGE].signed_in_requests.add(request, who.sign_in)
    return who.account_id


async def read_json(request: web.Request, shape: type[T]) -> T:
    """The body as `shape`, any type that msgspec knows; else 400. No body counts as `{}`."""
    max_nesting = request.config_dict[EDGE].settings.max_nesting
    body = await _read_body(request) or b"{}"
    try:
        may_be_deep = body.count(b"[") + body.count(b"{") > max_nesting
        if may_be_deep and nests_deeper(decode_sent_json(body, object), max_nesting):
            raise RecursionError
        return decode_sent_json(body, shape)
    except RecursionError:
        raise Refused("invalid", f"the body is nested more than {max_nesting} deep") from None
    except msgspec.DecodeError as error:
        raise Refused("invalid", str(error)) from None


async def read_form(request: web.Request) -> dict[str, str]:
    """The fields of an HTML form."""
    return dict(parse_qsl((await _read_body(request)).decode(errors="replace")))


def json_response(data: object, status: int = 200) -> web.Response:
    """Unlike aiohttp's, it also encodes dataclasses and msgspec structs."""
    body = msgspec.json.encode(data)
    return web.Response(body=body, status=status, content_type="application/json")


async def _read_body(request: web.Request) -> bytes:
    limit = request.client_max_size
    try:
        if (request.content_length or 0) > limit:
            raise web.HTTPRequestEntityTooLarge(limit, request.content_length or 0)
        if request.content.is_eof():  # It came with its headers, so it needs no timer.
            return await request.read()
        async with asyncio.timeout(BODY_SECONDS):
            return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise Refused("too_large", f"a request body may have at most {limit} bytes") from None
    except TimeoutError:
        raise Refused("timeout", f"the body did not arrive within {BODY_SECONDS} s") from None
    except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
        raise Refused("invalid", "the body is cut short or wrongly encoded") from None
