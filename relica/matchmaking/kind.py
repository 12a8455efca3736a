"""The seam at which a kind of room, such as durable or hosted, plugs into matchmaking."""

from typing import Any, ClassVar, NamedTuple

from relica.matchmaking.definition import Definition
from relica.rooms.blueprint import SeatRules
from relica.rooms.hooks import Future
from relica.rooms.reservation import Reservation, Ticket
from relica.rooms.room import Room
from relica.rooms.transport import Context


class JoinRequest(NamedTuple):
    """A client's wish for a room of some type, but for no room in particular."""

    method: str
    """`joinOrCreate`, `create` or `join`."""
    room_name: str
    options: dict[str, Any]
    context: Context


class RoomKind(SeatRules):
    """How the rooms of one base class are equipped and placed. As it stands, it is the plain kind.

    A server has one instance of each kind, and lists them in `relica.server.wiring`.
    """

    base_class: ClassVar[type[Room]] = Room
    """A room class is of the kind that names its nearest ancestor."""

    is_stored: ClassVar[bool] = False
    """Whether a room outlives its process, and so is found through the database."""

    @property
    def places_joins(self) -> bool:
        """A kind that has its own `place` takes over from the index of joinable rooms."""
        return type(self).place is not RoomKind.place

    def equipment(self, definition: Definition) -> Any:
        """What the rooms of this type need besides a plain room's services."""
        return None

    def fixed_size(self, definition: Definition) -> int | None:
        """How many joins fill a room, if `max_clients` does not say."""
        return None

    async def place(self, request: JoinRequest, ticket: Ticket) -> Reservation:
        """Choose or make a room, and reserve a seat with no await between. Raise to refuse.

        The `ticket` has passed a static `on_auth`, if the room has one.
        """
        raise NotImplementedError

    async def options_wanted(self, request: JoinRequest) -> str | None:
        """Of a stored kind: the options of the room that a join would look for, if it would look.

        Processes offer their free seats by these.
        """
        return None

    async def open_stored(self, room_id: str) -> bool:
        """Open the room with this id, which is not in memory, if it is one of this kind's."""
        return False

    def excuse(self) -> Future | None:
        """What a hook that is running late may be waiting for, through no fault of its own."""
        return None
