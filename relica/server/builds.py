"""Has a server play its games from their builds, where those are up to date."""

from relica.runtime.built.builds import NoBuild, is_compiled, use_build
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
