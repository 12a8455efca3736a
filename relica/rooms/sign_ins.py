"""The sign-ins on which seats rest, and which of them have ended. It has no I/O."""

import hashlib
import time
from typing import NamedTuple

from relica.sim import Refused
from relica.store.revocations import DELETED, WHOLE_ACCOUNT, Revocation


def fingerprint(text: str) -> int:
    """63 bits, which a BIGINT holds."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class SignIn(NamedTuple):
    """An account's token as four numbers: enough to tell whether it has ended, and no secret."""

    holder: int
    """The fingerprint of the account's id."""
    token: int
    generation: int
    expires: int
    """In seconds since 1970, or 0 for never."""


class Banned(Refused):
    """The refusal that a banned account gets."""

    def __init__(self, why: str) -> None:
        super().__init__("banned", f"this account is banned: {why}")


class SignIns:
    """Every revocation, in memory, so that checking a sign-in needs no database."""

    def __init__(self, lifetime_seconds: float = 30 * 86400) -> None:
        self.lifetime_seconds = round(lifetime_seconds)
        self._generations: dict[int, int] = {}
        self._bans: dict[int, str] = {}
        self._ended_tokens: dict[int, int | None] = {}

    def refusal(self, sign_in: SignIn) -> Refused | None:
        """Why the sign-in has ended, if it has."""
        holder = sign_in.holder
        if holder in self._bans:
            return Banned(self._bans[holder])
        generation = self._generations.get(holder, 0)
        if generation == DELETED:
            return Refused("unauthorized", "this account has been deleted")
        if sign_in.generation < generation or holder ^ sign_in.token in self._ended_tokens:
            return Refused("unauthorized", "this sign-in has ended; sign in again")
        return None

    def vouch(self, account_id: str) -> SignIn:
        """For an account that trusted code names with no token. It ends when all its tokens do."""
        holder = fingerprint(account_id)
        generation = max(self._generations.get(holder, 0), time.time_ns() // 1_000_000)
        return SignIn(holder, WHOLE_ACCOUNT, generation, 0)

    def learn(self, revocation: Revocation) -> int:
        """Returns the holder whom it concerns."""
        holder = fingerprint(revocation.account_id)
        if revocation.token != WHOLE_ACCOUNT:
            self._ended_tokens[holder ^ revocation.token] = revocation.expires_ms
            return holder
        self._generations[holder] = revocation.generation
        if revocation.ban is None:
            self._bans.pop(holder, None)
        else:
            self._bans[holder] = revocation.ban
        return holder

    def forget_expired(self, before_ms: int) -> None:
        ended = self._ended_tokens
        for key in [key for key, at_ms in ended.items() if at_ms and at_ms < before_ms]:
            del ended[key]


def renewed(sign_ins: tuple[SignIn, ...], latest: SignIn | None) -> tuple[SignIn, ...]:
    """`latest` takes the place of its account's earlier one. It never displaces another's."""
    if latest is None:
        return sign_ins
    return tuple({each.holder: each for each in (*sign_ins, latest)}.values())
