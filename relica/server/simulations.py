"""Readies a server's simulations: refuses impure ones, and plays each from its build if it can."""

from relica.durable.serving.room import DurableRoom
from relica.lockstep.room import LockstepRoom
from relica.runtime.built.builds import NoBuild, is_compiled, use_build
from relica.runtime.purity import require_purity
from relica.server.server import Server
from relica.sim import Simulation


def simulations_of(server: Server) -> list[type[Simulation]]:
    games = (getattr(each.room_class, "simulation", None) for each in server.definitions.values())
    return [each for each in dict.fromkeys(games) if each and issubclass(each, Simulation)]


def use_builds(server: Server) -> str:
    """Says in one line how each game runs. It is empty for a server with no simulation."""
    return "; ".join(f"{game.__name__} runs {_use(game)}" for game in simulations_of(server))


def _use(game: type[Simulation]) -> str:
    if is_compiled(game):
        return "compiled"
    try:
        use_build(game)
    except NoBuild as why:
        return f"from source ({why})"
    return "built"


def require_pure_games(server: Server) -> None:
    """Durable and lockstep games are played again, and must then come out the same."""
    for definition in server.definitions.values():
        room = definition.room_class
        if issubclass(room, DurableRoom) and hasattr(room, "simulation"):
            require_purity(room.simulation, room.settle)
        elif issubclass(room, LockstepRoom) and hasattr(room, "simulation"):
            require_purity(room.simulation)
