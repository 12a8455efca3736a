"""`python -m benchmarks.peer`, after `npm ci` in tests/sdk. docs/load.md gives the method."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import typer

from benchmarks.peer import trials
from benchmarks.peer.trials import COLYSEUS, RELICA, Pace
from load.command import complete, print_json, rounded
from load.plan import LoadFailed, Plan
from load.processes import ROOT
from load.scenarios import trusted

_FEW_ROOMS = 100
_CROWDS = (1, 50)
_UNITS = {
    "cpu_us_per_room_second": "CPU per room-second, µs",
    "rss_kb_per_room": "Memory per room, whole process, KB",
    "cpu_us_per_message": "CPU per delivered message, µs",
    "cpu_us_per_join": "CPU per join, µs",
    "joins_per_second": "Joins a second",
    "cpu_us_per_patch": "CPU per schema patch, µs",
}


class Size(NamedTuple):
    rooms: int
    watchers: int
    joins: int
    pace: Pace


FULL = Size(rooms=10_000, watchers=1000, joins=2000, pace=Pace(warm_up=5, seconds=30))
QUICK = Size(rooms=1000, watchers=200, joins=100, pace=Pace(warm_up=0.5, seconds=1))


class Row(NamedTuple):
    figure: str
    case: str
    relica: float
    colyseus: float | None


async def _rooms(size: Size, hunts: Plan) -> AsyncIterator[Row]:
    ours = await trusted("walk-away", hunts)
    for timer, case in (("own_timer", "a timer each"), ("shared_timer", "one shared timer")):
        theirs = await trials.empty_colyseus_rooms(timer, size.rooms, size.pace)
        for figure, value in theirs.items():
            yield Row(figure, f"{size.rooms:,} hunts; empty rooms, {case}", ours[figure], value)


async def _messages(size: Size) -> AsyncIterator[Row]:
    for crowd in _CROWDS:
        ours = await trials.messages(RELICA, size.watchers, crowd, size.pace)
        theirs = await trials.messages(COLYSEUS, size.watchers, crowd, size.pace)
        for figure in ours:
            yield Row(figure, f"{crowd} watching each room", ours[figure], theirs[figure])


async def _joins(size: Size, hunts: Plan) -> AsyncIterator[Row]:
    for rooms in (_FEW_ROOMS, size.rooms):
        ours = await trials.joins(RELICA, rooms, size.joins)
        theirs = await trials.joins(COLYSEUS, rooms, size.joins)
        plan = replace(hunts, rooms=rooms, joins=size.joins, seconds=size.pace.seconds / 3)
        durable = await trusted("join", plan)
        for figure in ours:
            yield Row(figure, f"{rooms:,} plain rooms", ours[figure], theirs[figure])
            yield Row(figure, f"{rooms:,} hunts", durable[figure], None)


async def _patches() -> AsyncIterator[Row]:
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "benchmarks.schema_peer", cwd=ROOT, stdout=asyncio.subprocess.PIPE
    )
    table = (await process.communicate())[0].decode()
    if process.returncode:
        raise LoadFailed("benchmarks.schema_peer failed; its error is above")
    for line in table.splitlines()[2:]:
        ours, *peers = map(float, re.findall(r"([\d.]+) µs", line))
        yield Row("cpu_us_per_patch", line.split("|")[1].strip(), ours, min(peers))


async def compare(size: Size, db: str | None) -> list[Row]:
    hunts = Plan(size.rooms, size.pace.seconds, size.pace.warm_up, fill="seed", db=db)
    if size.pace.warm_up < hunts.setting("reward_seconds"):  # Or the window would pay nothing.
        hunts = replace(hunts, warm_up=hunts.setting("reward_seconds"))
    rows = []
    for part in (_rooms(size, hunts), _messages(size), _joins(size, hunts), _patches()):
        async for row in part:
            print(_line(row), file=sys.stderr)
            rows.append(row)
    return rows


def _line(row: Row) -> str:
    figures = [row.relica, row.colyseus, row.colyseus and row.relica / row.colyseus]
    cells = ["" if figure is None else f"{rounded(figure):,g}" for figure in figures]
    return f"| {' | '.join([_UNITS[row.figure], row.case, *cells])} |"


def main(
    quick: Annotated[bool, typer.Option("--quick", help="Small, short and rough.")] = False,
    postgresql: Annotated[bool, typer.Option("--postgresql", help="Not SQLite.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as JSON.")] = False,
) -> None:
    """Run Relica and Colyseus in turn under the same bots, and compare their CPU time."""
    rows = complete(compare(QUICK if quick else FULL, "postgresql" if postgresql else None))
    if as_json:
        print_json([row._asdict() for row in rows])
    else:
        print(
            "| Figure | Case | Relica | Colyseus | Relica / Colyseus |",
            "| --- " * 5 + "|",
            sep="\n",
        )
        print(*map(_line, sorted(rows, key=lambda row: list(_UNITS).index(row.figure))), sep="\n")


if __name__ == "__main__":
    typer.run(main)
