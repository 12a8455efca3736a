"""Which trial of Relica is set beside which trial of Colyseus."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.peer import trials
from benchmarks.peer.trials import COLYSEUS, RELICA, SETTINGS, Pace, once
from load.plan import Figures, Plan
from load.scenarios import trusted

_FEW_ROOMS = 100
_CROWD = 50
# Node is still compiling after 1,000 joins, and a join then costs twice what it will after 3,000.
_WARMING_ROUNDS = 4


class Row(NamedTuple):
    """One figure of both servers."""

    figure: str
    relica_runs: str
    colyseus_runs: str
    relica: float
    colyseus: float


class Side(NamedTuple):
    """What one server ran, and what that cost."""

    runs: str
    figures: Figures


def _rows(ours: Side, theirs: Side) -> Iterator[Row]:
    for figure, value in theirs.figures.items():
        yield Row(figure, ours.runs, theirs.runs, ours.figures[figure], value)


class Comparison(ExitStack):
    """Each number of hunts is seeded once, into a database that lasts until the exit."""

    def __init__(self, rooms: int, watchers: int, joins: int, pace: Pace) -> None:
        super().__init__()
        self._rooms, self._watchers, self._joins, self._pace = rooms, watchers, joins, pace
        self._folders: dict[int, Path] = {}

    async def _hunts(self, scenario: str, rooms: int, **more: Any) -> Figures:
        """On SQLite, so that the database's work is in the process that is measured."""
        if rooms not in self._folders:
            folder = self.enter_context(TemporaryDirectory(prefix="relica-peer-"))
            self._folders[rooms] = Path(folder)
        plan = Plan(
            rooms=rooms,
            seconds=self._pace.seconds / (3 if scenario == "join" else 1),  # Only a baseline there.
            fill="seed",
            keep=self._folders[rooms],
            settings=SETTINGS,
            **more,
        )
        return await trusted(scenario, plan)

    async def rooms(self) -> AsyncIterator[Row]:
        rooms, pace = self._rooms, self._pace
        for timer, case in (("own_timer", "a timer each"), ("shared_timer", "one shared timer")):
            runs = f"{rooms:,} empty rooms, {case}"
            theirs = Side(runs, await once(trials.ticking(COLYSEUS, timer, rooms, pace)))
            alike = Side(runs, await once(trials.ticking(RELICA, timer, rooms, pace)))
            for row in _rows(alike, theirs):
                yield row

    async def messages(self) -> AsyncIterator[Row]:
        watchers, pace = self._watchers, self._pace
        for crowd in sorted({1, min(_CROWD, watchers)}):
            runs = f"{watchers // crowd * crowd:,} watchers, {crowd} to a room"
            theirs = Side(runs, await once(trials.messages(COLYSEUS, watchers, crowd, pace)))
            sides = [Side(runs, await once(trials.messages(RELICA, watchers, crowd, pace)))]
            if crowd == 1:
                watched = await self._hunts("watch", watchers)
                sides.append(Side(f"{watchers:,} watchers, 1 to a hunt", watched))
            for ours in sides:
                for row in _rows(ours, theirs):
                    yield row

    async def joins(self) -> AsyncIterator[Row]:
        counts = self._joins, self._joins * _WARMING_ROUNDS
        for rooms in sorted({_FEW_ROOMS, self._rooms}):
            runs = f"{rooms:,} open rooms"
            theirs = Side(runs, await once(trials.joins(COLYSEUS, rooms, *counts)))
            alike = Side(runs, await once(trials.joins(RELICA, rooms, *counts)))
            figures = await self._hunts("join", rooms, joins=self._joins)
            hunts = Side(f"{rooms:,} full hunts", figures)
            for row in (*_rows(alike, theirs), *_rows(hunts, theirs)):
                yield row
