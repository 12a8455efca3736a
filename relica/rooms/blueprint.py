"""What the rooms of one type have in common, and what Relica reads of a game's room."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from relica.protocol.codes import CloseCode
from relica.rooms.client import Client
from relica.rooms.messages import Handler, Route
from relica.rooms.reservation import Ticket


class RoomAttributes(Protocol):
    """The attributes of a `Room` that steer its seats and patches. A game may change any."""

    max_clients: int | None
    auto_dispose: bool
    private: bool
    unlisted: bool
    metadata: Any
    state: Any
    patch_rate: float | None
    seat_reservation_timeout: float | None
    max_messages_per_second: float | None
    close_on_bad_input: bool

    def on_before_patch(self, state: Any) -> None: ...


class SeatRules:
    """What a kind of room may change about its seats. These are a plain room's."""

    shutdown_code: int = CloseCode.SERVER_SHUTDOWN
    """What sockets close with when the server stops. After 4010, clients come back."""

    is_discreet = False
    """Whether a reservation's reply hides how full and how old the room is."""

    def issue_token(self, room_id: str, client: Client) -> str:
        """A reconnection token: at most 255 URL-safe bytes, without `:`."""
        return secrets.token_urlsafe(12)

    def redeem_token(self, room_id: str, token: str) -> Ticket | None:
        """Whom a token is for, if it says so itself and needs no seat in this process.

        The bearer gets a new seat under the ticket's session id, through `on_auth` and `on_join`,
        after any earlier seat of that session has been through `on_leave`. It must not raise.
        """
        return None


@dataclass(frozen=True, slots=True, kw_only=True)
class Blueprint:
    """One defined name, as each of its rooms sees it."""

    name: str
    options: Mapping[str, Any]
    """Those given to `define`."""
    handlers: dict[Route, Handler]
    authenticates_early: bool
    rules: SeatRules
    equipment: Any
    """Whatever the type's kind hands to its rooms."""
    matchmaker: Any
    """For the game's own code."""
