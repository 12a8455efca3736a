"""What goes into a seat reservation and what comes out."""

from typing import Any, NamedTuple

from relica.rooms.sign_ins import SignIn

LEGACY_SUFFIX = "-016"
"""Only 0.16 reads the process id inside `room`, so this ending in a socket's path gives it away."""


class Ticket(NamedTuple):
    """Whom a seat is for: `options` go to `on_auth` and `on_join`, `auth` to `client.auth`."""

    session_id: str
    options: dict[str, Any]
    auth: Any = None
    sign_ins: tuple[SignIn, ...] = ()


class Reservation:
    """A seat that waits for its socket."""

    __slots__ = ("_listing", "_public_address", "room_id", "session_id")

    def __init__(
        self, session_id: str, listing: dict[str, Any], public_address: str | None
    ) -> None:
        self.session_id = session_id
        self.room_id: str = listing["roomId"]
        self._listing = listing
        self._public_address = public_address

    def reply(self) -> dict[str, Any]:
        """JSON that `consumeSeatReservation` of every SDK generation accepts."""
        listing = self._listing
        address = {"publicAddress": self._public_address} if self._public_address else {}
        unlimited = listing["maxClients"] == float("inf")
        return {
            "name": listing["name"],
            "sessionId": self.session_id,
            "roomId": self.room_id,
            "processId": listing["processId"],
            **address,
            "room": {
                **listing,
                **address,
                "processId": listing["processId"] + LEGACY_SUFFIX,
                "maxClients": None if unlimited else listing["maxClients"],
                "createdAt": listing["createdAt"].isoformat(timespec="milliseconds"),
            },
        }
