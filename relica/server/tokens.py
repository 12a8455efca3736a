"""Signed tokens that name an account. Checking one needs no database."""

import time
from typing import Any

import jwt

from relica.store.accounts import Account

_ALGORITHM = "HS256"


class Tokens:
    def __init__(self, key: str, days: float) -> None:
        self._key = key.encode()
        self._seconds = round(days * 86400)

    def issue(self, account: Account) -> str:
        claims: dict[str, Any] = {"sub": account.id}
        # A guest has no other way back in, so a guest's token never expires.
        if account.email is not None:
            claims["exp"] = int(time.time()) + self._seconds
        return jwt.encode(claims, self._key, _ALGORITHM)

    def account_id(self, token: str | None) -> str | None:
        if not token or not token.isascii():
            return None
        try:
            return jwt.decode(token, self._key, [_ALGORITHM]).get("sub")
        except jwt.InvalidTokenError:
            return None
