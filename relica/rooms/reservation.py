"""What goes into a seat reservation and what comes out."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from relica.rooms.sign_ins import SignIn
from relica.rooms.transport import Context

if TYPE_CHECKING:
    from relica.rooms.host import Host

LEGACY_SUFFIX = "-016"
"""Only 0.16 reads the process id inside `room`, so this ending in a socket's path gives it away."""

_UNREVEALING: dict[str, Any] = {
    "clients": 0,
    "locked": False,
    "createdAt": datetime.fromtimestamp(0, UTC),
}


class JoinRequest(NamedTuple):
    method: str
    """`joinOrCreate`, `create` or `join`."""
    room_name: str
    options: dict[str, Any]
    context: Context


class Ticket(NamedTuple):
    """Whom a seat is for: `options` go to `on_auth` and `on_join`, `auth` to `client.auth`."""

    session_id: str
    options: dict[str, Any]
    auth: Any = None
    sign_ins: tuple[SignIn, ...] = ()


class Reservation:
    """A seat that waits for its socket."""

    __slots__ = ("_listing", "_public_address", "room", "room_id", "session_id")

    def __init__(self, host: "Host", session_id: str) -> None:
        self.session_id = session_id
        self.room_id = host.room_id
        self.room = host.room
        self._listing = host.listing() | (_UNREVEALING if host.room._discreet else {})
        self._public_address = host.matchmaker.public_address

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
