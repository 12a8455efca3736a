"""Reconnection tokens that a process can honour without ever having seen the client."""

import hmac

from relica.rooms.reservation import Ticket


class ReconnectionTokens:
    def __init__(self, key: str) -> None:
        # Derived, so that nothing signed here can pass for an account's token.
        self._key = hmac.digest(key.encode(), b"reconnection", "sha256")

    def issue(self, room_id: str, session_id: str, player_id: str) -> str:
        claim = f"{session_id}.{player_id}"
        signature = hmac.digest(self._key, f"{room_id}.{claim}".encode(), "sha256")
        return f"{claim}.{signature[:16].hex()}"

    def redeem(self, room_id: str, token: str) -> Ticket | None:
        if not token.isascii() or token.count(".") != 2:
            return None
        session_id, player_id, _ = token.split(".")
        genuine = hmac.compare_digest(token, self.issue(room_id, session_id, player_id))
        return Ticket(session_id, {}, player_id) if genuine else None
