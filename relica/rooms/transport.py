"""What rooms need from a socket, and what they know about the request behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol


class Packet:
    """One frame. Every receiver of a broadcast is given the same packet."""

    __slots__ = ("data", "followed", "framed")

    def __init__(self, data: bytes, followed: bool = False) -> None:
        self.data = data
        self.followed = followed
        """Its receivers are about to be given another, so the two can share a system call."""
        self.framed: Any = None
        """The transport's own: it keeps its framed or deflated form here for the next receiver."""


class Transport(Protocol):
    """Neither method may block, raise or call back into the room, even once the socket is gone."""

    def send(self, packet: Packet) -> None: ...

    def close(self, code: int) -> None:
        """Close the socket after the packets already sent."""


@dataclass(frozen=True, slots=True)
class Context:
    """Who is asking. Hooks read it as `client.context`."""

    token: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ip: str | None = None
    account: str | None = None
    """The id of the Relica account that the token proves, if it proves one."""

    def continued_by(self, later: "Context") -> "Context":
        """A later request of the same client, which stays who it was if it brings no token."""
        if later.token is None and later.account is None:
            return replace(later, token=self.token, account=self.account)
        return later
