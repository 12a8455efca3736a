"""Signed tokens that name an account. Checking one needs no database."""

import secrets
import time
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import jwt
import msgspec
from msgspec import Meta

from relica.rooms.sign_ins import Banned, SignIn, SignIns, fingerprint
from relica.sim import Refused
from relica.store.accounts import Account
from relica.store.revocations import DELETED, GUEST_TOKEN

ALGORITHM = "HS256"

_LATEST_SECONDS = 1 << 47


class _Claims(msgspec.Struct):
    """What a token says."""

    sub: str
    exp: float = 0
    iat: float = 0
    auth_time: float = 0
    gen: Annotated[int, Meta(ge=0, lt=DELETED)] | None = None


class Bearer(NamedTuple):
    """Whoever has shown a token that still stands."""

    account_id: str
    sign_in: SignIn
    signed_in_at: float


class Tokens:
    """Issues and checks account tokens."""

    def __init__(self, key: str, sign_ins: SignIns, second_key: str = "") -> None:
        self._key = key.encode()
        self._second_key = second_key.encode()
        self._sign_ins = sign_ins

    def issue(self, account: Account) -> str:
        claims: dict[str, Any] = {"sub": account.id}
        # A guest has no other way back in, so a guest's token never expires.
        if not account.is_guest:
            now = int(time.time())
            claims["exp"] = now + self._sign_ins.lifetime_seconds
            # Not `iat`, which a machine whose clock is a little behind would refuse.
            claims |= {"auth_time": now, "gen": account.generation, "jti": secrets.token_hex(8)}
        return jwt.encode(claims, self._key, ALGORITHM)

    def require(self, token: str | None) -> Bearer:
        """Raises `Refused`, with the cause, unless the token stands."""
        bearer = _bearer(_claims(token, self._key) or _claims(token, self._second_key))
        if bearer is None:
            text = "sign in, and send the token as Authorization: Bearer TOKEN"
            raise Refused("unauthorized", text)
        if refusal := self._sign_ins.refusal(bearer.sign_in):
            raise refusal
        return bearer

    def bearer(self, token: str | None) -> Bearer | None:
        """For where signing in is optional. A banned account is still refused, to learn why."""
        try:
            return self.require(token) if token else None
        except Banned:
            raise
        except Refused:
            return None

    def replacement(self, token: str | None) -> str | None:
        """For a token under the second key: the same claims, expiry included, under the first."""
        claims = _claims(token, self._second_key)
        return jwt.encode(claims, self._key, ALGORITHM) if claims else None


def _claims(token: str | None, key: bytes) -> dict[str, Any]:
    if key and token and token.isascii():
        with suppress(jwt.InvalidTokenError):
            return jwt.decode(token, key, [ALGORITHM])
    return {}


def _bearer(payload: dict[str, Any]) -> Bearer | None:
    try:
        claims = msgspec.convert(payload, _Claims, strict=False)
    except msgspec.ValidationError:
        return None
    # Known by its claims and not its text, a token is the same under either key.
    spelled = msgspec.json.encode(payload, order="sorted").decode()
    token = GUEST_TOKEN if len(payload) == 1 else fingerprint(spelled)
    # Generations follow the clock, so another issuer's time of issue can stand for one.
    generation = max(0, int(claims.iat * 1000)) if claims.gen is None else claims.gen
    expires = int(min(claims.exp, _LATEST_SECONDS))
    sign_in = SignIn(fingerprint(claims.sub), token, generation, expires)
    return Bearer(claims.sub, sign_in, claims.auth_time or claims.iat)
