"""Reconnection tokens that a process can honour without ever having seen the client."""

import hmac
import struct
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import NamedTuple

from relica.durable.game import Game
from relica.protocol.long_tokens import unwrap_token, wrap_token
from relica.rooms.client import Client
from relica.rooms.reservation import Ticket
from relica.rooms.sign_ins import SignIn, SignIns
from relica.sim import Refused

_SIGN_IN = struct.Struct(">QQQ6s")  # 30 bytes, which base64 spells without padding.


class _Unproven(NamedTuple):
    """The player of a token that names no sign-in, so that nothing could end it."""

    player_id: str


class ReconnectionTokens:
    """`session.player.sign-ins.signature`. One ends with its sign-in, and expires no later."""

    def __init__(self, keys: Sequence[str], sign_ins: SignIns) -> None:
        self._accepted = list(map(_derived, keys))
        self._key = self._accepted[0]
        self._sign_ins = sign_ins

    def issue(self, room_id: str, client: Client) -> str:
        latest = int(time.time()) + self._sign_ins.lifetime_seconds
        # The player belongs to the account that reserved the seat, or to that of its first socket.
        packed = b"".join(
            _SIGN_IN.pack(holder, token, generation, min(expires or latest, latest).to_bytes(6))
            for holder, token, generation, expires in client.sign_ins[:2]
        )
        claim = f"{client.session_id}.{client.auth}.{urlsafe_b64encode(packed).decode()}"
        return wrap_token(_signed(self._key, room_id, claim))

    def redeem(self, room_id: str, token: str) -> Ticket | None:
        token = unwrap_token(token)
        claim = token.rpartition(".")[0]
        expected = (_signed(key, room_id, claim) for key in self._accepted)
        if not (token.isascii() and any(hmac.compare_digest(token, one) for one in expected)):
            return None
        session_id, _, rest = claim.partition(".")
        player_id, _, packed = rest.partition(".")
        sign_ins = tuple(
            SignIn(holder, number, generation, int.from_bytes(expires))
            for holder, number, generation, expires in _SIGN_IN.iter_unpack(
                urlsafe_b64decode(packed)
            )
        )
        if any(each.expires <= time.time() or self._sign_ins.refusal(each) for each in sign_ins):
            return None
        auth = _Unproven(player_id) if player_id and not sign_ins else player_id
        return Ticket(session_id, {}, auth, sign_ins)


async def proven_player(game: Game, client: Client) -> str:
    """The player of a reservation or token. An unproven one needs its owner to be signed in."""
    if not isinstance(client.auth, _Unproven):
        return str(client.auth)
    if (await game.player(client.auth.player_id)).account != client.context.account:
        raise Refused("unauthorized", "sign in to go back to this room")
    return client.auth.player_id


def _derived(key: str) -> bytes:
    """So that nothing signed here can pass for an account's token."""
    return hmac.digest(key.encode(), b"reconnection", "sha256")


def _signed(key: bytes, room_id: str, claim: str) -> str:
    signature = hmac.digest(key, f"{room_id}.{claim}".encode(), "sha256")
    return f"{claim}.{signature[:16].hex()}"
