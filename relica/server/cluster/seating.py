"""Takes each socket to its room, wherever that is."""

from relica.protocol.codes import ErrorCode
from relica.rooms import MatchmakeError, Matchmaker
from relica.rooms.errors import NotHere
from relica.server.cluster.callers import MOST_HOPS
from relica.server.cluster.entry import Entry, Line
from relica.server.cluster.handoff import Handoff
from relica.server.cluster.mesh import Mesh
from relica.server.cluster.peer import Peer, PeerLost
from relica.server.cluster.relay import Relay
from relica.server.cluster.replica import Replica
from relica.server.cluster.stand_ins import newer_release, stand_in
from relica.server.sockets import Socket


class Seating:
    def __init__(self, mesh: Mesh, matchmaker: Matchmaker, replica: Replica) -> None:
        self._mesh = mesh
        self._matchmaker = matchmaker
        self._replica = replica
        self.relay = Relay(mesh, self.seat)
        self.handoff: Handoff | None = None

    async def seat(self, line: Line, entry: Entry) -> bool:
        """Returns whether the room is a durable one."""
        may_move = bool(self._mesh.peers) and entry.hops < MOST_HOPS
        if may_move and (peer := self._likely_owner(entry)):
            return await self._pass_on(line, entry, peer)
        connection, joins = entry.connection(line), self._matchmaker.joins
        try:
            await joins.admit(connection, entry.room_id, entry.session_id, entry.reconnection_token)
        except MatchmakeError as error:
            if may_move and (peer := self._next_to_try(error)):
                return await self._pass_on(line, entry, peer)
            connection.refuse(self._unless_cut_off(error, entry))
        durable = connection.seat is not None and connection.seat.host.type.durable
        line.listen(connection)
        return durable

    def _likely_owner(self, entry: Entry) -> Peer | None:
        if self._matchmaker.directory.find(entry.room_id):
            return None
        fresh = not (entry.hops or entry.reconnection_token)
        named = self._mesh.peers.get(entry.first_process)
        return self._replica.owner(entry.room_id) or (fresh and named) or stand_in(self._mesh)

    async def _pass_on(self, line: Line, entry: Entry, peer: Peer) -> bool:
        sibling = peer.responsive and peer.status.group == self._mesh.status().group
        movable = self.handoff if sibling else None
        if movable and isinstance(line, Socket) and movable.give(line, entry, peer.status.worker):
            return False
        return await self.relay.carry(line, entry, peer)

    def _next_to_try(self, error: MatchmakeError) -> Peer | None:
        if isinstance(error, NotHere):
            return self._mesh.at(error.address)
        return newer_release(self._mesh, error.reason)

    def _unless_cut_off(self, error: MatchmakeError, entry: Entry) -> MatchmakeError:
        """A broken link is soon mended, so a client must not be told that its room is gone."""
        unheard = (address.process_id for address in self._mesh.out_of_reach())
        if error.reason == "no_such_room" and entry.first_process in unheard:
            return MatchmakeError(ErrorCode.UNAVAILABLE, str(PeerLost()))
        return error
