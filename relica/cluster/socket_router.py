"""Takes each socket to its room, wherever that is."""

from collections.abc import Callable

from relica.cluster.callers import MOST_HOPS
from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer, PeerLost
from relica.cluster.relay import Relay
from relica.cluster.seat_request import ClientSocket, SeatRequest
from relica.matchmaking.directory import Directory
from relica.matchmaking.joins import Joins
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError


class SocketRouter:
    """Seats a socket here, hands it to a sibling worker, or relays it to another machine."""

    def __init__(self, mesh: Mesh, locator: Locator, directory: Directory, joins: Joins) -> None:
        self._mesh = mesh
        self._locator = locator
        self._directory = directory
        self._joins = joins
        self.relay = Relay(mesh, self.seat)
        self.hand_to_worker: Callable[[ClientSocket, SeatRequest, int], bool] | None = None
        """Gives the socket itself to the sibling with that number, if it can."""

    async def seat(self, socket: ClientSocket, wanted: SeatRequest) -> bool:
        """Returns whether the room would outlive its process."""
        may_move = bool(self._mesh.peers) and wanted.hops < MOST_HOPS
        # A reconnection names the process that reserved its seat even if the room has moved.
        reserved_by = "" if wanted.hops or wanted.reconnection_token else wanted.first_process
        if may_move and (peer := self._locator.first_guess(wanted.room_id, reserved_by)):
            return await self._pass_on(socket, wanted, peer)
        connection, is_stored = wanted.connection(socket), False
        try:
            live = await self._joins.admit(
                connection, wanted.room_id, wanted.session_id, wanted.reconnection_token
            )
            is_stored = self._directory.is_stored(live)
        except MatchmakeError as error:
            if may_move and (peer := self._locator.after(error)):
                return await self._pass_on(socket, wanted, peer)
            connection.refuse(self._unless_cut_off(error, wanted))
        socket.listen(connection)
        return is_stored

    async def _pass_on(self, socket: ClientSocket, wanted: SeatRequest, peer: Peer) -> bool:
        is_sibling = peer.responsive and peer.status.group == self._mesh.status().group
        hand_over = self.hand_to_worker if is_sibling else None
        if hand_over and hand_over(socket, wanted, peer.status.worker):
            return False
        return await self.relay.carry(socket, wanted, peer)

    def _unless_cut_off(self, error: MatchmakeError, wanted: SeatRequest) -> MatchmakeError:
        """A broken link is soon mended, so a client must not be told that its room is gone."""
        if error.reason == "no_such_room" and self._locator.is_out_of_reach(wanted.first_process):
            return MatchmakeError(ErrorCode.UNAVAILABLE, str(PeerLost()))
        return error
