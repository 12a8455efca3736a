"""Where a room lives. Joins, sockets and commands all ask here."""

from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer
from relica.durable.errors import OwnedElsewhere
from relica.matchmaking.directory import Directory
from relica.rooms.errors import MatchmakeError, NotHere
from relica.sim import Refused
from relica.store import StoreUnavailable


class Locator:
    """Names the other process to ask about a room. None means that it is this one's to answer."""

    def __init__(self, mesh: Mesh, directory: Directory) -> None:
        self._mesh = mesh
        self._directory = directory

    def first_guess(self, room_id: str, reserved_by: str = "") -> Peer | None:
        """Before this process has tried. A stored room is listed nowhere, so it is tried here."""
        if self._directory.find(room_id):
            return None
        return self._listed_owner(room_id) or self._mesh.peers.get(reserved_by) or self._stand_in()

    def after(self, error: Exception) -> Peer | None:
        """Given why this process could not open the room."""
        match error:
            case NotHere():
                return self._mesh.peers.get(error.process_id)
            case OwnedElsewhere():
                return self._mesh.peers.get(error.process.process_id)
            case StoreUnavailable():
                return self._stand_in()
            # A join by id may be for a game that only the newer code has.
            case MatchmakeError(reason="needs_other_version" | "no_such_room"):
                return self._newer_release()
            case Refused(reason="needs_other_version"):
                return self._newer_release()
        return None

    async def second_look(self, room_id: str) -> Peer | None:
        """A client can be quicker than the news of its room."""
        await self._mesh.catch_up()
        return self._listed_owner(room_id)

    def is_out_of_reach(self, process_id: str) -> bool:
        return any(address.process_id == process_id for address in self._mesh.out_of_reach())

    def _listed_owner(self, room_id: str) -> Peer | None:
        room = self._directory.listings.remote.get(room_id)
        return self._mesh.peers.get(room.listing["processId"]) if room else None

    def _stand_in(self) -> Peer | None:
        """While this process is draining, or cut off from the database."""
        whole = [peer for peer in self._mesh.serving() if peer.status.has_database]
        if not whole or ((mine := self._mesh.status()).serving and mine.has_database):
            return None
        return min(whole, key=lambda peer: peer.status.load)

    def _newer_release(self) -> Peer | None:
        mine = self._mesh.status().games
        for peer in self._mesh.serving():
            if any(version > mine.get(game, 0) for game, version in peer.status.games.items()):
                return peer
        return None
