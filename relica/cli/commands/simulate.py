from pathlib import Path
from typing import Annotated

import typer

from relica.errors import SetupError


def simulate(
    quick: Annotated[
        bool,
        typer.Option(
            "--quick", envvar="RELICA_QUICK", help="Judge every criterion on fewer fights."
        ),
    ] = False,
    write: Annotated[
        bool,
        typer.Option(
            "--write", envvar="RELICA_WRITE", help="First fit the constants, and save balance.toml."
        ),
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", envvar="RELICA_REPORT", help="Write a page of plots.", dir_okay=False
        ),
    ] = None,
    content: Annotated[
        Path | None,
        typer.Option(metavar="DIR", envvar="RELICA_CONTENT", help="A folder of hunt content."),
    ] = None,
) -> None:
    """Play the hunt and judge its balance. Exits 1 if a criterion breaks."""
    from relica.games.hunt.balance import terminal
    from relica.games.hunt.balance.fit import write_balance
    from relica.games.hunt.balance.generated import replace_file
    from relica.games.hunt.balance.judge import design_of, judge
    from relica.games.hunt.balance.lab import FULL, QUICK
    from relica.games.hunt.content_files import BUNDLED_CONTENT, read_content

    if report:
        try:
            from relica.games.hunt.balance.report import report_page
        except ImportError as error:
            raise SetupError(f"--report needs `pip install matplotlib`: {error}") from None
    directory = content or BUNDLED_CONTENT
    design = design_of(directory)
    if write:
        changed = write_balance(directory, design, lambda rounds: terminal.track(rounds, "Fitting"))
        typer.echo(f"{directory / 'balance.toml'} {'written' if changed else 'is up to date'}")
    judging = judge(read_content(directory), design, QUICK if quick else FULL)
    verdicts = list(terminal.track(judging, "Playing", len(design.criteria)))
    terminal.show(verdicts)
    if report:
        replace_file(report, report_page(verdicts))
    if any(verdict.breaches for verdict in verdicts):
        raise typer.Exit(1)
