"""`python -m benchmarks.peer`. The package's docstring gives the method."""

import math
import shutil
import subprocess
import sys
from collections.abc import Sequence
from enum import StrEnum, auto
from typing import Annotated

import typer
from typer import Option

from benchmarks.peer.comparison import Comparison, Row
from benchmarks.peer.trials import Pace
from load.command import complete, print_json
from load.processes import ROOT

_SDK = ROOT / "tests" / "sdk"
_HEADINGS = ("Figure", "Relica runs", "Colyseus runs", "Relica", "Colyseus", "Ratio")
_UNITS = {
    "cpu_us_per_room_second": "CPU per room-second, µs",
    "rss_kb_per_room": "Memory per room, KB",
    "cpu_us_per_message": "CPU per message, µs",
    "cpu_us_per_join": "CPU per join, µs",
    "joins_per_second": "Joins a second",
}


class Part(StrEnum):
    """A group of trials that `--only` can choose."""

    ROOMS = auto()
    MESSAGES = auto()
    JOINS = auto()


def _install_colyseus() -> None:
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("error: Colyseus needs Node.js and npm; install them")
    if not (_SDK / "node_modules" / ".package-lock.json").exists():  # npm writes it last.
        command = ["npm", "ci", "--no-audit", "--no-fund"]
        if subprocess.run(command, cwd=_SDK, stdout=sys.stderr).returncode:
            sys.exit(f"error: `npm ci` failed in {_SDK}")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def _cells(row: Row) -> list[str]:
    numbers = map(_number, (row.relica, row.colyseus, row.relica / row.colyseus))
    peer_runs = "the same" if row.colyseus_runs == row.relica_runs else row.colyseus_runs
    return [_UNITS[row.figure], row.relica_runs, peer_runs, *numbers]


def _table(rows: Sequence[Row]) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    body = [_cells(row) for figure in _UNITS for row in rows if row.figure == figure]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *body, strict=True)]
    lines = [_HEADINGS, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


async def _compare(comparison: Comparison, parts: Sequence[Part]) -> list[Row]:
    rows = []
    with comparison:
        for part in parts:
            async for row in getattr(comparison, part)():
                print(*_cells(row), sep=" | ", file=sys.stderr)
                rows.append(row)
    return rows


def main(
    rooms: Annotated[int, Option(min=1, help="For the cost of a room, and of a join.")] = 10_000,
    watchers: Annotated[int, Option(min=1, help="For the cost of a message.")] = 1000,
    joins: Annotated[int, Option(min=1, help="Timed joins in each trial.")] = 1000,
    seconds: Annotated[float, Option(min=1, help="The window of each trial.")] = 10,
    warm_up: Annotated[float, Option(min=0, help="Seconds before a window of empty rooms.")] = 3,
    only: Annotated[list[Part] | None, Option(help="Default: all three.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list of rows.")] = False,
) -> None:
    """Run Relica and Colyseus in turn under the same bots, and compare what they use."""
    if not math.isfinite(seconds + warm_up):
        raise typer.BadParameter("--seconds and --warm-up must be finite")
    _install_colyseus()
    comparison = Comparison(rooms, watchers, joins, Pace(warm_up, seconds))
    rows = complete(_compare(comparison, only or list(Part)))
    if as_json:
        print_json([row._asdict() for row in rows])
    else:
        print(_table(rows))


if __name__ == "__main__":
    typer.run(main)
