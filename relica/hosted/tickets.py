"""Tickets: JWTs that let one person into one room, once. See docs/guides/tickets.md."""

import hmac
import secrets
import time
import unicodedata
from collections.abc import Sequence
from typing import Annotated

import jwt
import msgspec
from msgspec import Meta

from relica.rooms.sign_ins import SignIn, fingerprint
from relica.sim import Refused

ISSUER = "relica"
LIFETIME_SECONDS = 60
LONGEST_LIFETIME_SECONDS = 300

# An account's token has no audience, and is refused if it has one, so neither passes for the other.
_AUDIENCE = "relica:ticket"
_ALGORITHM = "HS256"
_MAX_CHARACTERS = 2048


class Claims(msgspec.Struct, frozen=True):
    """What a ticket says."""

    sub: Annotated[str, Meta(min_length=1, max_length=128)]
    room: str
    exp: float
    name: Annotated[str, Meta(max_length=64)] | None = None
    host: bool = False
    iss: str | None = None
    sign_in: SignIn | None = msgspec.field(default=None, name="relica_sign_in")


class SpentTickets:
    """The tickets that one room has taken, until they would have expired anyway."""

    def __init__(self) -> None:
        self._expiries: dict[int, float] = {}

    def spend(self, ticket: str, claims: Claims) -> None:
        now, expiries = time.time(), self._expiries
        while expiries and expiries[oldest := next(iter(expiries))] < now - 1:
            del expiries[oldest]
        # Known by what is signed, since a signature has more than one spelling.
        signed = fingerprint(ticket.strip().rpartition(".")[0])
        if signed in expiries:
            raise Refused("used_ticket", "the ticket has been used; ask for another")
        expiries[signed] = claims.exp


def issue_ticket(
    key: str,
    room_id: str,
    account: str,
    name: str | None,
    issuer: str = ISSUER,
    sign_in: SignIn | None = None,
) -> str:
    expiry = int(time.time()) + LIFETIME_SECONDS
    claims = {"aud": _AUDIENCE, "iss": issuer, "sub": account, "room": room_id, "exp": expiry}
    details = {"name": name, "jti": secrets.token_hex(8), "relica_sign_in": sign_in}
    return jwt.encode({**claims, **details}, key.encode(), _ALGORITHM)


def read_ticket(keys: Sequence[str], room_id: str, ticket: object) -> Claims:
    if not (isinstance(ticket, str) and ticket.isascii() and len(ticket) <= _MAX_CHARACTERS):
        raise Refused("bad_ticket", f"a ticket is a JWT of at most {_MAX_CHARACTERS} characters")
    claims = _verified(keys, ticket.strip())
    if claims.room != room_id:
        raise Refused("wrong_room", "the ticket is for another room")
    if claims.exp > time.time() + LONGEST_LIFETIME_SECONDS:
        text = f"exp is in seconds, and at most {LONGEST_LIFETIME_SECONDS} from now"
        raise Refused("bad_ticket", text)
    return claims


def display_name(key: str, claims: Claims) -> str:
    """A guest's number is keyed, so it is the same in every room and gives no id away."""
    if name := readable_name(claims.name or ""):
        return name
    digest = hmac.digest(key.encode(), f"guest:{claims.sub}".encode(errors="replace"), "sha256")
    return f"Guest {int.from_bytes(digest) % 10_000:04}"


def readable_name(typed: str) -> str:
    """Empty if nothing of it could be shown."""
    spaced = " ".join(typed.split())
    # Marks that reverse the direction of text would also reverse what a page puts after the name.
    name = "".join(letter for letter in spaced if _is_harmless(letter)).strip()
    return name if any(letter.isprintable() for letter in name) else ""


def _is_harmless(letter: str) -> bool:
    joiners = "\u200c\u200d"  # Some scripts and emoji need them.
    return letter in joiners or unicodedata.category(letter) not in ("Cc", "Cf", "Cs")


def _verified(keys: Sequence[str], ticket: str) -> Claims:
    try:
        # `iat` is not checked, since another site's clock may run a little ahead of ours.
        payload = jwt.decode(
            ticket, keys[0].encode(), [_ALGORITHM], {"verify_iat": False}, audience=_AUDIENCE
        )
        return msgspec.convert(payload, Claims)
    except jwt.ExpiredSignatureError:
        raise Refused("expired_ticket", "the ticket has expired; ask for another") from None
    except jwt.InvalidSignatureError:
        if keys[1:]:
            return _verified(keys[1:], ticket)
        raise Refused("bad_ticket", "the ticket was altered, or signed with another key") from None
    except (jwt.InvalidTokenError, msgspec.ValidationError) as error:
        raise Refused("bad_ticket", f"this is not a ticket: {error}") from None
