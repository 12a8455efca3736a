"""The pop-up of `signInWithProvider`: off to the provider, and back with a token."""

from html import escape
from typing import Any

import msgspec
from aiohttp import hdrs, web

from relica.accounts.identities import sign_in_with
from relica.accounts.popups import POPUP_SECONDS
from relica.server.auth.page import failing_as, page, sentence
from relica.server.auth.routes import user_json
from relica.server.edge import EDGE
from relica.server.errors import Failure, describe

routes = web.RouteTableDef()

_TELL_OPENER = """
const { message, origin } = document.querySelector("[data-message]").dataset;
window.opener?.postMessage(JSON.parse(message), origin);
"""


def _failed(failure: Failure, opener: str | None = None) -> web.Response:
    # The SDKs ignore a message that has neither `user` nor `token`.
    message = {"user": None, "token": None, "error": failure.reason, "reason": failure.message}
    return _closing_page("Not signed in", failure.message, failure.status, message, opener)


@routes.get("/auth/provider/{name}", allow_head=False)
@failing_as(_failed)
async def begin(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    ip = edge.proxies.client_ip(request)
    site = edge.public_url.for_request(request, ip)
    opener = edge.public_url.opener(request, site)
    try:
        edge.logins.spend(ip)
        token = request.query.get("token")
        token = token if edge.accounts.tokens.bearer(token) else None
        name = request.match_info["name"]
        url, sealed = await edge.accounts.popups.begin(name, site, opener, token)
    except Exception as error:
        return _failed(describe(error, request), opener)
    response = web.Response(
        status=302, headers={hdrs.LOCATION: url, hdrs.CACHE_CONTROL: "no-store"}
    )
    _set_cookie(response, site, sealed, POPUP_SECONDS)
    return response


@routes.get("/auth/provider/{name}/callback", allow_head=False)
@failing_as(_failed)
async def finish(request: web.Request) -> web.Response:
    edge, name = request.app[EDGE], request.match_info["name"]
    accounts, ip = edge.accounts, edge.proxies.client_ip(request)
    site = edge.public_url.for_request(request, ip)
    popup = accounts.popups.unseal(request.cookies.get(_cookie_name(site), ""))
    try:
        edge.logins.spend(ip)
        identity = await accounts.popups.finish(popup, name, request.query)
        bearer = accounts.tokens.bearer(popup.token)
        account = await sign_in_with(accounts.follower, name, identity, bearer)
        message = {"user": user_json(account), "token": accounts.tokens.issue(account)}
        response = _closing_page("Signed in", "go back to the game", 200, message, popup.opener)
    except Exception as error:
        response = _failed(describe(error, request), popup.opener)
    _set_cookie(response, site, "", 0)
    return response


def _closing_page(
    title: str, text: str, status: int, message: dict[str, Any], opener: str | None
) -> web.Response:
    """The browser delivers the message only if the opener is at that origin."""
    if opener is None:
        return page(title, f"<p>{sentence(text)}</p>", status)
    data = escape(msgspec.json.encode(message).decode())
    body = f'<p data-message="{data}" data-origin="{escape(opener)}">{sentence(text)}</p>'
    return page(title, body, status, _TELL_OPENER)


def _cookie_name(site: str) -> str:
    """The prefix keeps sibling subdomains from planting a cookie of this name."""
    return "__Host-relica-popup" if site.startswith("https:") else "relica-popup"


def _set_cookie(response: web.Response, site: str, value: str, seconds: int) -> None:
    secure = site.startswith("https:")
    response.set_cookie(
        _cookie_name(site), value, max_age=seconds, secure=secure, httponly=True, samesite="Lax"
    )
