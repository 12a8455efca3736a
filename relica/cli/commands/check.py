from typing import Annotated

import typer

from relica.cli.loading import load_object
from relica.errors import SetupError
from relica.sim import Simulation


def check(
    simulation: Annotated[
        str,
        typer.Argument(
            metavar="MODULE:SIMULATION", help="The class or its room, such as game:Mine."
        ),
    ],
    seeds: Annotated[
        int, typer.Option(min=1, envvar="RELICA_SEEDS", help="How many samples to play.")
    ] = 3,
) -> None:
    """Check that a simulation is deterministic. Exits 1 if it is not."""
    from relica.testing.determinism.checklist import check_game

    named = load_object(simulation)
    game = getattr(named, "simulation", named)  # A room class stands for the game that it names.
    if not (isinstance(game, type) and issubclass(game, Simulation)):
        raise SetupError(f"{simulation} is not a subclass of relica.sim.Simulation")
    report = check_game(game, seeds)
    typer.echo(report)
    if not report.passed:
        raise typer.Exit(1)
