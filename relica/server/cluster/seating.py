"""Takes each socket to its room, wherever that is."""

from relica.rooms import Matchmaker
from relica.rooms.errors import NotHere
from relica.rooms.reservation import LEGACY_SUFFIX
from relica.server.cluster.callers import MOST_HOPS
from relica.server.cluster.entry import Entry, Line
from relica.server.cluster.handoff import Handoff
from relica.server.cluster.matchmaking import stand_in
from relica.server.cluster.mesh import Mesh
from relica.server.cluster.peer import Peer
from relica.server.cluster.relay import Relay
from relica.server.cluster.replica import Replica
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
        try:
            return await self._seat_here(line, entry, may_move)
        except NotHere as elsewhere:
            if peer := self._mesh.at(elsewhere.address):
                return await self._pass_on(line, entry, peer)
            return await self._seat_here(line, entry, may_move=False)

    def _likely_owner(self, entry: Entry) -> Peer | None:
        if self._matchmaker.directory.find(entry.room_id):
            return None
        # A reconnection names the process that had the room at first.
        fresh = not (entry.hops or entry.reconnection_token)
        named = self._mesh.peers.get(entry.process_id.removesuffix(LEGACY_SUFFIX))
        return self._replica.owner(entry.room_id) or (fresh and named) or stand_in(self._mesh)

    async def _pass_on(self, line: Line, entry: Entry, peer: Peer) -> bool:
        sibling = peer.responsive and peer.status.group == self._mesh.status().group
        movable = self.handoff if sibling else None
        if movable and isinstance(line, Socket) and movable.give(line, entry, peer.status.worker):
            return False
        return await self.relay.carry(line, entry, peer)

    async def _seat_here(self, line: Line, entry: Entry, may_move: bool) -> bool:
        connection = await self._matchmaker.connect(
            entry.room_id,
            entry.session_id,
            line,
            context=entry.context,
            process_id=entry.process_id,
            reconnection_token=entry.reconnection_token,
            skip_handshake=entry.skip_handshake,
            raise_if_elsewhere=may_move,
        )
        durable = connection.seat is not None and connection.seat.host.type.places_itself
        line.listen(connection)
        return durable
