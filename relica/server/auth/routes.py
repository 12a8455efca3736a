"""The JSON routes of accounts."""

import logging
from typing import Annotated, Any

from aiohttp import hdrs, web
from msgspec import Meta, Struct

from relica.accounts import identities
from relica.accounts.mailed_links import CONFIRM, MAILS_PER_WINDOW, RESET, WINDOW_MS
from relica.accounts.users import User, current_account
from relica.accounts.validation import MAX_NAME, MAX_PASSWORD, checked_email, checked_name
from relica.server.edge import EDGE
from relica.server.requests import bearer, bearer_token, json_response, read_json
from relica.sim import Refused
from relica.store.accounts import Account, create_guest

log = logging.getLogger("relica.accounts")

routes = web.RouteTableDef()

Password = Annotated[str, Meta(max_length=MAX_PASSWORD)]


class _Options(Struct):
    """What an SDK may say of a new account."""

    name: Annotated[str, Meta(max_length=MAX_NAME)] | None = None


class _Guest(Struct):
    """A request for a guest's account."""

    options: _Options | None = None


class _Login(Struct):
    """A request to sign in."""

    email: str
    password: Password


class _Registration(_Login):
    """A request to register."""

    options: _Options | None = None


class _Logout(Struct, forbid_unknown_fields=True):
    """A request to sign out."""

    everywhere: bool = False


class _Forgotten(Struct):
    """A request for a link that resets a password."""

    email: str


class _Deletion(Struct):
    """A request to delete one's account."""

    password: Password | None = None


class _NewPassword(Struct, rename="camel"):
    """A request to change one's password."""

    password: Password
    new_password: Password


@routes.get("/auth/methods")
async def methods(request: web.Request) -> web.Response:
    """What a sign-in form can offer. Mail and providers both need an address for their links."""
    edge = request.app[EDGE]
    try:
        edge.public_url.for_request(request, edge.proxies.client_ip(request))
    except Refused:
        return _private({"mail": False, "providers": []})
    accounts = edge.accounts
    return _private({"mail": accounts.mailer.configured, "providers": accounts.popups.providers})


@routes.post("/auth/anonymous")
async def anonymous(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    name = _name((await read_json(request, _Guest)).options)
    edge.signups.spend(edge.proxies.client_ip(request))
    return _signed_in(request, await create_guest(edge.db, name))


@routes.post("/auth/register")
async def register(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    form = await read_json(request, _Registration)
    email, name = checked_email(form.email), _name(form.options)
    ip = edge.proxies.client_ip(request)
    edge.signups.spend(ip)
    edge.logins.spend(ip)
    guest = edge.accounts.tokens.bearer(bearer_token(request))
    account = await edge.accounts.credentials.register(guest, email, form.password, name)
    if edge.accounts.mailer.configured:
        try:
            edge.accounts.links.send(CONFIRM, email, _site_for_mail(request))
        except Refused as refusal:  # The account stands, and can ask for another.
            log.warning("no confirmation was sent: %s", refusal)
    return _signed_in(request, account)


@routes.post("/auth/login")
async def login(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    form = await read_json(request, _Login)
    edge.logins.spend(edge.proxies.client_ip(request))
    account = await edge.accounts.credentials.sign_in(checked_email(form.email), form.password)
    return _signed_in(request, account)


@routes.post("/auth/logout")
async def logout(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    who, form = bearer(request), await read_json(request, _Logout)
    await edge.accounts.credentials.sign_out(who, form.everywhere)
    return json_response(True)


@routes.get("/auth/userdata")
async def userdata(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    account = await current_account(edge.db, bearer(request))
    token = edge.accounts.tokens.replacement(bearer_token(request))
    return _private({"user": user_json(account), **({"token": token} if token else {})})


@routes.get("/auth/account")
async def details(request: web.Request) -> web.Response:
    account = await current_account(request.app[EDGE].db, bearer(request))
    user = User.of(account)
    ways_in = {"hasPassword": user.has_password, "providers": user.providers}
    return _private({**user_json(account), "emailConfirmed": user.email_confirmed, **ways_in})


@routes.get("/auth/account/export")
async def export(request: web.Request) -> web.Response:
    edge, who = request.app[EDGE], bearer(request)
    edge.exports.spend(edge.proxies.client_ip(request))
    return _private(await edge.accounts.export(await current_account(edge.db, who)))


@routes.delete("/auth/account")
async def delete(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    who, form = bearer(request), await read_json(request, _Deletion)
    edge.logins.spend(edge.proxies.client_ip(request))
    await edge.accounts.credentials.begin_deletion(who, form.password)
    finished = await edge.accounts.deletions.carry_out(who.account_id)
    return json_response(True, 200 if finished else 202)


@routes.post("/auth/change-password")
async def change_password(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    who, form = bearer(request), await read_json(request, _NewPassword)
    edge.logins.spend(edge.proxies.client_ip(request))
    account = await edge.accounts.credentials.change_password(who, form.password, form.new_password)
    return _signed_in(request, account)


@routes.post("/auth/forgot-password")
async def forgot_password(request: web.Request) -> web.Response:
    email = checked_email((await read_json(request, _Forgotten)).email)
    request.app[EDGE].accounts.links.send(RESET, email, _site_for_mail(request))
    return json_response(True)


@routes.post("/auth/send-confirmation")
async def send_confirmation(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    account = await current_account(edge.db, bearer(request))
    if account.email is None or account.email_confirmed:
        raise Refused("nothing_to_confirm", "this account has no unconfirmed email")
    site = _site_for_mail(request)
    if await edge.accounts.links.is_over_limit(CONFIRM, account.email):
        text = f"{MAILS_PER_WINDOW} links were sent in the last {WINDOW_MS // 60_000} minutes"
        raise Refused("rate_limited", f"{text}; use one of those")
    edge.accounts.links.send(CONFIRM, account.email, site)
    return json_response(True)


@routes.delete("/auth/provider/{name}")
async def unlink(request: web.Request) -> web.Response:
    follower, name = request.app[EDGE].accounts.follower, request.match_info["name"]
    return _signed_in(request, await identities.unlink(follower, name, bearer(request)))


def user_json(account: Account) -> dict[str, Any]:
    guest = account.is_guest
    return {"id": account.id, "email": account.email, "name": account.name, "anonymous": guest}


def _site_for_mail(request: web.Request) -> str:
    """Where links lead, if this request may cause mail."""
    edge = request.app[EDGE]
    ip = edge.proxies.client_ip(request)
    edge.accounts.mailer.check_ready()
    site = edge.public_url.for_request(request, ip)
    edge.mails.spend(ip)
    return site


def _name(options: _Options | None) -> str | None:
    return checked_name(options.name if options else None)


def _signed_in(request: web.Request, account: Account) -> web.Response:
    token = request.app[EDGE].accounts.tokens.issue(account)
    return _private({"user": user_json(account), "token": token})


def _private(data: object) -> web.Response:
    response = json_response(data)
    response.headers[hdrs.CACHE_CONTROL] = "no-store"
    return response
