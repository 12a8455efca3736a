"""Reconnection tokens that a process can honour without ever having seen the client."""

import hmac
from collections.abc import Sequence

from relica.rooms.reservation import Ticket


class ReconnectionTokens:
    def __init__(self, key: str, accepted_keys: Sequence[str]) -> None:
        self._key = _derived(key)
        self._accepted = [_derived(accepted) for accepted in accepted_keys]

    def issue(self, room_id: str, session_id: str, player_id: str) -> str:
        return _signed(self._key, room_id, f"{session_id}.{player_id}")

    def redeem(self, room_id: str, token: str) -> Ticket | None:
        if not token.isascii() or token.count(".") != 2:
            return None
        session_id, player_id, _ = token.split(".")
        expected = (_signed(key, room_id, f"{session_id}.{player_id}") for key in self._accepted)
        genuine = any(hmac.compare_digest(token, one) for one in expected)
        return Ticket(session_id, {}, player_id) if genuine else None


def _derived(key: str) -> bytes:
    """So that nothing signed here can pass for an account's token."""
    return hmac.digest(key.encode(), b"reconnection", "sha256")


def _signed(key: bytes, room_id: str, claim: str) -> str:
    signature = hmac.digest(key, f"{room_id}.{claim}".encode(), "sha256")
    return f"{claim}.{signature[:16].hex()}"
