"""What rooms need from a socket, and what they know about the request behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from relica._core.sending import Packet as Packet
from relica.rooms.sign_ins import SignIn

_NOBODY = (None, None)


class Transport(Protocol):
    """Neither method may block, raise or call back into the room, even once the socket is gone."""

    def send(self, packet: Packet, /) -> None: ...

    def close(self, code: int) -> None:
        """Close the socket after the packets already sent."""


class Listener(Protocol):
    """Whoever reads a socket."""

    def receive(self, data: bytes) -> None: ...

    def closed(self, code: int) -> None: ...


@dataclass(frozen=True, slots=True)
class Context:
    """Who is asking. Hooks read it as `client.context`."""

    token: str | None = field(default=None, repr=False)
    """The client's bearer token, which need not be one of Relica's."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ip: str | None = None
    account: str | None = None
    """The id of the Relica account that the token proves, if it proves one."""
    sign_in: SignIn | None = field(default=None, repr=False)
    """Internal. What is needed to tell whether that token has ended."""

    def continued_by(self, later: "Context") -> "Context":
        """A later request of the same client, which stays who it was if it brings no token."""
        if later.token is None and later.account is None and (self.token, self.account) != _NOBODY:
            return replace(later, token=self.token, account=self.account, sign_in=self.sign_in)
        return later
