"""What a game's own code may ask of matchmaking."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

from relica.rooms.reservation import Reservation
from relica.rooms.transport import Context

R = TypeVar("R")


class MatchmakerOf(Protocol[R]):
    """`Matchmaker`, with its rooms' class left open, since a room has a matchmaker too."""

    async def reserve_seat(
        self,
        target: str,
        options: Mapping[str, Any] | None = None,
        *,
        method: str = "joinOrCreate",
        account: str | None = None,
    ) -> dict[str, Any]:
        """Matchmake for a client, which passes the result to `consumeSeatReservation`."""

    async def find_rooms(self, name: str | None = None, /, **fields: Any) -> list[dict[str, Any]]:
        """The listings of every process's rooms that have these values, private ones included.

        A listing has `name`, `roomId`, `processId`, `clients`, `maxClients`, `locked`, `private`,
        `unlisted`, `createdAt` and `metadata`. Name those, or keys of `metadata`, with a value or a
        range: `find_rooms("duel", locked=False, rating=Between(1400, 1600))`.
        """

    async def remote_room_call(self, room_id: str, method: str, args: Sequence[Any] = ()) -> Any:
        """Call a method of a room in any process, or read an attribute.

        Any name that does not start with `_` works, so never let a client choose it. Arguments and
        result are copied, as up to 1 MiB of MessagePack. If you stop waiting, the method runs on.

        It raises the method's own `Refused` or `MatchmakeError`, or a `MatchmakeError` with:

        - 520 or 522 if there is no such method, or no such room;
        - 526 if the method raised anything else or outlasted `hook_seconds`, which the room's
          `on_exception` is told;
        - 503 if the room's process did not answer. The method may have run, and is not retried.
        """

    async def create_room(self, name: str, options: Mapping[str, Any] | None = None) -> R:
        """A room with no seat reserved. With `auto_dispose`, it waits as long as a seat would."""

    def reserve_seat_for(
        self,
        room: R,
        options: Mapping[str, Any] | None = None,
        auth: Any = None,
        *,
        context: Context | None = None,
        session_id: str | None = None,
    ) -> Reservation:
        """Reserve a seat even in a locked or private room, though not in a full one."""

    def get_room_by_id(self, room_id: str) -> R | None:
        """The open room with this id, if this process has it."""

    def query(self, name: str | None = None, /, **fields: Any) -> list[R]:
        """This process's rooms of a type that have these values. It looks at every room."""
