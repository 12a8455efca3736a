"""The check that no game to be served reads the clock or ambient randomness."""

from relica.durable.serving.room import DurableRoom
from relica.lockstep.room import LockstepRoom
from relica.runtime.purity import require_purity
from relica.server.server import Server


def require_pure_games(server: Server) -> None:
    """Durable and lockstep games are played again, and must then come out the same."""
    for definition in server.definitions.values():
        room = definition.room_class
        if issubclass(room, DurableRoom) and hasattr(room, "simulation"):
            require_purity(room.simulation, room.settle)
        elif issubclass(room, LockstepRoom) and hasattr(room, "simulation"):
            require_purity(room.simulation)
