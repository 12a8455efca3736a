"""`python -m load.curve`: what a hunt costs as their number grows, measured and drawn."""

import math
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

from load.command import complete, print_json
from load.plan import LoadFailed, Plan
from load.plot import Point, draw
from load.processes import ROOT
from load.scenarios import trusted

_ROOMS = (1000, 10_000, 100_000)
_RUNS_HELP = "Saved output of `python -m load walk-away --json`, or of this command."


def _read(path: Path) -> list[Point]:
    try:
        points = msgspec.json.Decoder(Point).decode_lines(path.read_text(encoding="utf-8-sig"))
    except (msgspec.DecodeError, UnicodeError) as error:
        raise LoadFailed(f"{path} is not the JSON of a walk-away from hunts: {error}") from None
    if not points:
        raise LoadFailed(f"{path} is empty; did its run fail?")
    if problems := [problem for point in points for problem in point.problems]:
        raise LoadFailed(f"{path} cannot be trusted: {problems[0]}")
    return points


async def _plot(runs: list[Path], sizes: set[int], seconds: float, db: str | None) -> str:
    points = [point for path in runs for point in _read(path)]
    with TemporaryDirectory(prefix="relica-load-") as folder:  # One database, which grows.
        for rooms in sorted(sizes):
            plan = Plan(rooms, seconds, fill="seed", db=db, keep=Path(folder))
            figures = await trusted("walk-away", plan)
            print_json(figures)
            points.append(msgspec.convert(figures, Point))
    if len({(point.game, point.database) for point in points}) > 1:
        raise LoadFailed("the runs are of different games or databases")
    return draw(points)


def main(
    runs: Annotated[
        list[Path] | None, Argument(exists=True, dir_okay=False, help=_RUNS_HELP)
    ] = None,
    rooms: Annotated[list[int] | None, Option(min=1, help="A size to run; repeatable.")] = None,
    seconds: Annotated[float, Option(min=0.1, help="The window at each size.")] = 60,
    sqlite: Annotated[bool, Option("--sqlite", help="Not PostgreSQL.")] = False,
    out: Annotated[Path, Option(dir_okay=False, help="The picture.")] = ROOT
    / "docs/explanation/cost.svg",
) -> None:
    """Draw the cost of a hunt. With no RUNS or --rooms, run 1,000, 10,000 and 100,000 hunts."""
    if not math.isfinite(seconds):
        raise typer.BadParameter("--seconds must be finite")
    if not out.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {out.parent} for --out")
    if not find_spec("matplotlib"):
        sys.exit("error: the picture needs matplotlib; run `pip install matplotlib`")
    sizes = set(rooms or (() if runs else _ROOMS))
    picture = complete(_plot(runs or [], sizes, seconds, None if sqlite else "postgresql"))
    out.write_text(picture, encoding="utf-8")
    print(f"drew {out}", file=sys.stderr)


if __name__ == "__main__":
    typer.run(main)
