"""Signed tokens that name an account. Checking one needs no database."""

import time
from contextlib import suppress
from typing import Any

import jwt

from relica.store.accounts import Account

_ALGORITHM = "HS256"


class Tokens:
    def __init__(self, key: str, days: float, second_key: str = "") -> None:
        self._key = key.encode()
        self._second_key = second_key.encode()
        self._seconds = round(days * 86400)

    def issue(self, account: Account) -> str:
        claims: dict[str, Any] = {"sub": account.id}
        # A guest has no other way back in, so a guest's token never expires.
        if account.email is not None:
            claims["exp"] = int(time.time()) + self._seconds
        return jwt.encode(claims, self._key, _ALGORITHM)

    def account_id(self, token: str | None) -> str | None:
        return (_claims(token, self._key) or _claims(token, self._second_key)).get("sub")

    def replacement(self, token: str | None) -> str | None:
        """For a token under the second key: the same claims, expiry included, under the first."""
        claims = _claims(token, self._second_key)
        return jwt.encode(claims, self._key, _ALGORITHM) if claims else None


def _claims(token: str | None, key: bytes) -> dict[str, Any]:
    if key and token and token.isascii():
        with suppress(jwt.InvalidTokenError):
            return jwt.decode(token, key, [_ALGORITHM])
    return {}
