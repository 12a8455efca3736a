"""Progress and verdicts, for a terminal or a log."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from rich import progress
from rich.console import Console
from rich.text import Text

from relica.games.hunt.balance.criteria import Verdict, figure, summary

T = TypeVar("T")

_BREACHES_SHOWN = 6


def track(steps: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    if not sys.stderr.isatty():
        return steps
    return progress.track(steps, doing, total, console=Console(stderr=True), transient=True)


def show(verdicts: list[Verdict]) -> None:
    console = Console(soft_wrap=True)
    console.print(Text(f"{'':7}{'criterion':20}{'measured':16}{'allowed':14}what", "bold"))
    for verdict in verdicts:
        criterion, breaches = verdict.criterion, verdict.breaches
        mark = ("BROKEN ", "bold red") if breaches else ("ok     ", "green")
        row = f"{verdict.name:19} {verdict.measured:15} {verdict.allowed:13} "
        console.print(Text.assemble(mark, row, f"{criterion.title} ({criterion.unit})"))
        for reading in breaches[:_BREACHES_SHOWN]:
            console.print(Text(f"{'':9}{reading.label}: {figure(reading.value)}", "red"))
        if unshown := len(breaches[_BREACHES_SHOWN:]):
            console.print(Text(f"{'':9}and {unshown} more", "red"))
    console.print(Text(summary(verdicts), "bold"))
