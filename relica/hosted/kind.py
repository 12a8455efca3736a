"""How hosted rooms are placed: someone signed in creates one, and others enter by its id."""

from collections.abc import Sequence

from relica.hosted.room import HostedRoom
from relica.matches.kind import MatchKind
from relica.matches.ticking import TurnQueue
from relica.matchmaking.directory import Directory
from relica.matchmaking.kind import JoinRequest
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.rooms.reservation import Reservation, Ticket


class HostedKind(MatchKind[Sequence[str]]):
    """Gives hosted rooms the keys that sign tickets, and their creator."""

    base_class = HostedRoom
    is_discreet = True
    keeps_secrets = True

    def __init__(
        self, directory: Directory, speed: float, queue: TurnQueue, keys: Sequence[str]
    ) -> None:
        super().__init__(speed, queue, keys)
        self._directory = directory

    async def place(self, request: JoinRequest, ticket: Ticket) -> Reservation:
        if request.method != "create":
            text = "no_open_room: host a room with create, or enter one with joinById"
            raise MatchmakeError(ErrorCode.NO_ROOM_FOUND, text)
        if request.context.account is None:
            raise MatchmakeError(ErrorCode.AUTH_FAILED, "unauthorized: sign in to host")
        live = await self._directory.create(request.room_name, request.options)
        live.creator = request.context.account
        return live.reserve(ticket._replace(options={}), request.context)
