"""The routes behind the SDKs' `client.auth`."""

import re
import unicodedata
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from relica.server.edge import EDGE
from relica.server.requests import account_id, bearer_token, json_response, read_json
from relica.sim import Refused
from relica.store import accounts

routes = web.RouteTableDef()

_EMAIL = re.compile(r"[^@ <>,]+@[^@ <>,.]+(\.[^@ <>,.]+)+")

Email = Annotated[str, Meta(max_length=254)]


class Options(Struct):
    name: Annotated[str, Meta(max_length=64)] | None = None


class Guest(Struct):
    options: Options | None = None


class Registration(Struct):
    email: Email
    password: Annotated[str, Meta(max_length=1024)]
    options: Options | None = None


class Login(Struct):
    email: Email
    password: Annotated[str, Meta(max_length=1024)]


@routes.post("/auth/anonymous")
async def anonymous(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    name = _name((await read_json(request, Guest)).options)
    edge.signups.spend(edge.proxies.client_ip(request))
    account = await accounts.create_account(edge.db, name)
    assert account, "only an email can be taken"
    return _signed_in(request, account)


@routes.post("/auth/register")
async def register(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    form = await read_json(request, Registration)
    email, name = _email(form.email), _name(form.options)
    if len(form.password) < 6:
        raise Refused("invalid", "a password needs at least 6 characters")
    ip = edge.proxies.client_ip(request)
    edge.signups.spend(ip)
    edge.logins.spend(ip)
    password_hash = await edge.passwords.hash(form.password)
    account = None
    if guest_id := edge.tokens.account_id(bearer_token(request)):
        account = await accounts.upgrade_guest(edge.db, guest_id, name, email, password_hash)
    account = account or await accounts.create_account(edge.db, name, email, password_hash)
    if account is None:
        raise Refused("email_taken", "an account with this email exists already")
    return _signed_in(request, account)


@routes.post("/auth/login")
async def login(request: web.Request) -> web.Response:
    edge = request.app[EDGE]
    form = await read_json(request, Login)
    edge.logins.spend(edge.proxies.client_ip(request))
    account = await accounts.account_by_email(edge.db, _email(form.email))
    password_hash = account.password_hash if account else None
    if not await edge.passwords.matches(form.password, password_hash) or account is None:
        raise Refused("wrong_password", "the email or the password is wrong")
    return _signed_in(request, account)


@routes.get("/auth/userdata")
async def userdata(request: web.Request) -> web.Response:
    account = await accounts.account_by_id(request.app[EDGE].db, account_id(request))
    if account is None:
        raise Refused("unauthorized", "the account of this token does not exist here")
    token = request.app[EDGE].tokens.replacement(bearer_token(request))
    return json_response({"user": _user(account), **({"token": token} if token else {})})


def _email(typed: str) -> str:
    """One spelling for all the ways that phones, input methods and pasting alter an address."""
    normal = unicodedata.normalize("NFKC", typed)
    visible = "".join(letter for letter in normal if unicodedata.category(letter) != "Cf")
    email = visible.strip().lower()
    if not (email.isprintable() and _EMAIL.fullmatch(email)):
        raise Refused("invalid", "the email should look like name@example.com")
    return email


def _name(options: Options | None) -> str | None:
    name = (options.name or "").strip() if options else ""
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise Refused("invalid", "a name cannot hold control characters")
    return name or None


def _user(account: accounts.Account) -> dict[str, Any]:
    guest = account.email is None
    return {"id": account.id, "email": account.email, "name": account.name, "anonymous": guest}


def _signed_in(request: web.Request, account: accounts.Account) -> web.Response:
    return json_response({"user": _user(account), "token": request.app[EDGE].tokens.issue(account)})
