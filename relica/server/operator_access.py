"""Trades the password for a token. No cookie is set, so no other site can act as the operator."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import jwt
import msgspec
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from relica.durable.errands import checked_name
from relica.rooms.sign_ins import SignIn, fingerprint
from relica.server.edge import EDGE
from relica.server.limits import PerMinute
from relica.server.requests import bearer_token, json_response, read_json
from relica.sim import Refused

_ATTEMPTS_PER_MINUTE = 10
_TOKEN_SECONDS = 12 * 3600
_ALGORITHM = "HS256"
_LONGEST_NAME = 64
_SHORTEST_TO_ACT = 12
_HOLDER = "the operator"
"""Its ended tokens are kept as an account's are, so every process knows them without a query."""


class _Login(msgspec.Struct):
    """An operator's request to sign in."""

    password: str
    name: str = ""


def _derive(key: str, password: str) -> bytes:
    text = f"operator:{password.strip()}".encode(errors="surrogateescape")
    return hmac.digest(key.encode(), text, hashlib.sha256)


def _sign_in(claims: dict[str, Any]) -> SignIn:
    return SignIn(fingerprint(_HOLDER), fingerprint(claims["jti"]), 0, claims["exp"])


class OperatorAccess:
    """Signs the operator in, and guards the routes that only the operator may use."""

    def __init__(self, password: str, keys: Sequence[str]) -> None:
        self._signing_key = keys[0]
        # Every process derives the same key, a player's token fails it, and a new password ends
        # every session.
        self._key = _derive(keys[0], password)
        self._accepted = [_derive(key, password) for key in keys]
        self._attempts = PerMinute(_ATTEMPTS_PER_MINUTE, "passwords")
        self._is_short = len(password.strip()) < _SHORTEST_TO_ACT

    async def log_in(self, request: web.Request) -> web.Response:
        # Another site cannot send this type without a preflight, so it cannot spend attempts.
        if request.content_type != "application/json":
            raise Refused("invalid", "send the password as application/json")
        self._attempts.spend(request.config_dict[EDGE].proxies.client_ip(request))
        login = await read_json(request, _Login)
        if not hmac.compare_digest(_derive(self._signing_key, login.password), self._key):
            raise Refused("wrong_password", "that is not the password")
        name = " ".join(login.name.split())
        claims = {
            "exp": int(time.time()) + _TOKEN_SECONDS,
            "jti": secrets.token_hex(8),
            "name": name and checked_name("a name", name, _LONGEST_NAME),
        }
        return json_response({"token": jwt.encode(claims, self._key, _ALGORITHM)})

    async def log_out(self, request: web.Request) -> web.Response:
        sign_in = _sign_in(self._claims(request))
        async with request.config_dict[EDGE].accounts.follower.change() as change:
            await change.end_token(_HOLDER, sign_in.token, sign_in.expires * 1000)
        return json_response({})

    def guard(self, handler: Handler) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            self._claims(request)
            return await handler(request)

        return guarded

    def actor(self, request: web.Request) -> str:
        """The name for the record, if the request may act."""
        name: str = self._claims(request)["name"]
        if self._is_short:
            raise Refused(
                "forbidden",
                "the console only reads while RELICA_OPERATOR_PASSWORD has fewer than "
                f"{_SHORTEST_TO_ACT} characters; set a long, random one",
            )
        if not name:
            raise Refused("unauthorized", "to act, sign in again and give your name")
        return name

    def _claims(self, request: web.Request) -> dict[str, Any]:
        token = (bearer_token(request) or "").encode(errors="replace")
        sign_ins = request.config_dict[EDGE].accounts.sign_ins
        for key in self._accepted:
            with suppress(jwt.InvalidTokenError):
                claims = jwt.decode(token, key, [_ALGORITHM], options={"require": ["exp", "jti"]})
                if not sign_ins.refusal(_sign_in(claims)):
                    return claims
        raise Refused("unauthorized", "sign in as the operator")


async def keep_private(request: web.Request, response: web.StreamResponse) -> None:
    """Whatever `origins` lets games do, no other site may read these, and nothing may keep them."""
    if request.path.startswith("/operator/api/"):
        response.headers.popall(hdrs.ACCESS_CONTROL_ALLOW_ORIGIN, None)
        response.headers.popall(hdrs.ACCESS_CONTROL_ALLOW_CREDENTIALS, None)
        response.headers[hdrs.CACHE_CONTROL] = "no-store"
