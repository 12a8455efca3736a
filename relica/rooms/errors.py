"""The errors with which a room, or matchmaking, says no."""

from typing import Self

from relica.protocol.codes import ErrorCode
from relica.rooms.sign_ins import Banned
from relica.sim import Refused
from relica.store import StoreUnavailable


class MatchmakeError(Exception):
    """A join that is refused. Raise it from a hook to choose the code that the client sees."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = int(code)
        self.reason = "unavailable" if code == ErrorCode.UNAVAILABLE else "matchmaking"

    def because(self, reason: str) -> Self:
        """Set the word that the reply gives programs."""
        self.reason = reason
        return self

    @classmethod
    def wrap(cls, error: Exception, code: int) -> Self:
        """What a client is told of `error`. Only a refusal's text is meant for it."""
        if isinstance(error, cls):
            return error
        if isinstance(error, Refused):
            return cls(code, str(error)).because(error.reason)
        if isinstance(error, StoreUnavailable):
            return cls(code, "unavailable: the server cannot do this just now; try again shortly")
        return cls(code, "the server failed; its log has the cause")

    @classmethod
    def signed_out(cls, refusal: Refused) -> Self:
        """What a client is told when its sign-in has ended."""
        code = 403 if isinstance(refusal, Banned) else 401
        return cls(code, str(refusal)).because(refusal.reason)

    @property
    def status(self) -> int:
        """The HTTP status. Clients from 0.17 take anything under 400 for success."""
        return self.code if 400 <= self.code < 600 else 500


class NotHere(MatchmakeError):
    """Another process has the room. A client sees this only if that process cannot be reached."""

    def __init__(self, process_id: str) -> None:
        text = "unavailable: another server process has this room; try again in a moment"
        super().__init__(ErrorCode.UNAVAILABLE, text)
        self.process_id = process_id


class ReconnectionExpired(Exception):
    """The client did not come back. `on_drop` need not catch it: `on_leave` follows either way."""
