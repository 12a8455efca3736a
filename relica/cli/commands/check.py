import os
from typing import Annotated

import typer

from relica.cli.loading import load_object
from relica.cli.servers import Content, load_server
from relica.errors import SetupError
from relica.sim import Simulation

_SAVES = "With a server and --db"


def check(
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODULE:SIMULATION|MODULE:SERVER]",
            help="A simulation or its room, or your Server. Default: the bundled games.",
        ),
    ] = None,
    seeds: Annotated[
        int, typer.Option(min=1, envvar="RELICA_SEEDS", help="How many samples to play.")
    ] = 3,
    db: Annotated[
        str | None,
        typer.Option(envvar="RELICA_DB", help="Try the server on these saves. It only reads."),
    ] = None,
    content: Content = None,
    every_room: Annotated[
        bool, typer.Option("--all", help="Every room, not a sample.", rich_help_panel=_SAVES)
    ] = False,
    sample: Annotated[
        int, typer.Option(min=1, help="How many rooms to try.", rich_help_panel=_SAVES)
    ] = 200,
    ahead_seconds: Annotated[
        int,
        typer.Option(min=0, help="Game time to play past the present.", rich_help_panel=_SAVES),
    ] = 600,
    room_seconds: Annotated[
        float,
        typer.Option(min=0.001, help="The longest to spend on one room.", rich_help_panel=_SAVES),
    ] = 1,
    game: Annotated[
        list[str] | None, typer.Option(help="Only this game's rooms.", rich_help_panel=_SAVES)
    ] = None,
) -> None:
    """Check that a simulation is deterministic, or try a release on real saves. Exits 1 if not."""
    named = target and load_object(target)
    simulation = getattr(named, "simulation", named)  # A room class stands for its game.
    if isinstance(simulation, type) and issubclass(simulation, Simulation):
        if every_room or db not in (None, os.environ.get("RELICA_DB")):
            raise SetupError(f"saves are tried by a server: name its MODULE:SERVER, not {target}")
        raise typer.Exit(_check_simulation(simulation, seeds))

    from relica.cli.work.check import Effort, check_code, check_saves
    from relica.server import Server

    if target and not isinstance(named, Server):
        raise SetupError(f"{target} is not a subclass of relica.sim.Simulation, or a relica.Server")
    server = load_server(target, content)
    if db is not None:
        effort = Effort(None if every_room else sample, ahead_seconds, room_seconds)
        raise typer.Exit(check_saves(server, db, game or (), effort))
    if every_room or game:
        raise SetupError("name the database whose rooms are to be tried, with --db")
    raise typer.Exit(check_code(server, seeds))


def _check_simulation(simulation: type[Simulation], seeds: int) -> int:
    from relica.testing.determinism.checklist import check_game

    report = check_game(simulation, seeds)
    typer.echo(report)
    return int(not report.passed)
