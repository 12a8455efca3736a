from enum import StrEnum
from typing import Annotated

import typer


class Engine(StrEnum):
    """The hunt's two engines."""

    compiled = "compiled"
    reference = "reference"


def probe(
    engine: Annotated[Engine, typer.Option(envvar="RELICA_ENGINE")] = Engine.compiled,
    seed: Annotated[int, typer.Option(envvar="RELICA_SEED", min=0, max=0xFFFF_FFFF)] = 99,
    ticks: Annotated[int, typer.Option(envvar="RELICA_TICKS", min=0, max=10**9)] = 100_000,
) -> None:
    """Play a busy hunt and print its SHA-256, which is the same on every machine and engine."""
    from relica.games import hunt

    digest = hunt.probe(seed, ticks, engine.value)
    typer.echo(f"seed {seed}, {ticks:,} ticks, {engine.value} engine")
    typer.echo(digest)
