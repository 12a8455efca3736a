"""Who looks for a durable room when this process cannot."""

from relica.server.cluster.mesh import Mesh
from relica.server.cluster.peer import Peer


def stand_in(mesh: Mesh) -> Peer | None:
    """While this process is draining, or cut off from the database."""
    mine = mesh.status()
    if mine.serving and mine.has_database:
        return None
    whole = [peer for peer in mesh.serving() if peer.status.has_database]
    return min(whole, key=lambda peer: peer.status.load, default=None)


def newer_release(mesh: Mesh, reason: str) -> Peer | None:
    """When the room may be of a game, or a state version, that this code does not have."""
    if reason not in ("no_such_room", "needs_other_version"):
        return None
    mine = mesh.status().games
    for peer in mesh.serving():
        if any(version > mine.get(game, 0) for game, version in peer.status.games.items()):
            return peer
    return None
