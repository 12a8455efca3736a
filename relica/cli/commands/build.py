from typing import Annotated

import typer

from relica.cli.loading import load_module, load_object
from relica.cli.terminal import say
from relica.errors import SetupError
from relica.sim import Simulation


def build(
    target: Annotated[
        str,
        typer.Argument(
            metavar="MODULE[:NAME]",
            help="Every game in a module, or a Server, a room or a simulation in it.",
        ),
    ],
    seeds: Annotated[
        int, typer.Option(min=1, envvar="RELICA_SEEDS", help="How many samples to compare.")
    ] = 3,
    optimize: Annotated[
        int, typer.Option(min=0, max=3, help="The C compiler's level. 0 builds soonest.")
    ] = 2,
) -> None:
    """Compile a game's ticks to machine code, for `serve` to use. Exits 1 if one cannot be."""
    from relica.cli.work.build import build_game
    from relica.runtime.built.builds import is_compiled
    from relica.runtime.built.translation.sources import CannotBuild

    games, failed = _games_named(target), False
    if not games:
        say(f"Nothing to build: no room of {target} plays a simulation.")
    for game in games:
        if is_compiled(game):
            say(f"{game.__name__} is compiled already.")
            continue
        try:
            say(*build_game(game, seeds=seeds, level=optimize))
        except CannotBuild as error:
            failed = True
            say(*(f"FAIL  {line}" for line in str(error).split("\n")))
            say(f"{game.__name__} was not built.")
    raise typer.Exit(int(failed))


def _games_named(target: str) -> list[type[Simulation]]:
    """What a server or a room plays comes first: other simulations may be only its bases."""
    from relica.server import Server
    from relica.server.simulations import simulations_of

    named = [load_object(target)] if ":" in target else list(vars(load_module(target)).values())
    games = [game for each in named if isinstance(each, Server) for game in simulations_of(each)]
    classes = [getattr(each, "simulation", each) for each in named if isinstance(each, type)]
    found = [each for each in classes if isinstance(each, type) and issubclass(each, Simulation)]
    games = games or [
        game
        for game in found
        if not game.__module__.startswith("relica.sim.")
        and not any(game in other.__mro__[1:] for other in found)
    ]
    if not games and not any(isinstance(each, Server) for each in named):
        raise SetupError(f"{target} has no simulation to build")
    return list(dict.fromkeys(games))
