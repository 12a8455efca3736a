"""Drafts the rooms that are due, writes them in one transaction, and hands each its verdict."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from relica.durable.clock import GameClock, Slicer
from relica.durable.commit_queue import BATCH_ROOMS, OVERDUE_SECONDS, Line
from relica.durable.loaded import LoadedRooms
from relica.durable.scheduler import Scheduler
from relica.durable.state import RoomState
from relica.durable.stats import Stats
from relica.durable.waiting import PendingCommand
from relica.rooms.error_feed import ErrorFeed, Sighting
from relica.store import Database, StoreUnavailable
from relica.store.claims import release_room
from relica.store.commits import commit_rooms
from relica.store.error_history import PAUSE
from relica.store.records import Fault, RoomCommit, Verdict
from relica.tasks import Tasks

logger = logging.getLogger("relica.durable")

RETRY_SECONDS = 0.5

_BATCH_ROWS = 20 * BATCH_ROOMS


@dataclass
class Committer:
    """Gets commits into the database, however often that fails."""

    _database: Database
    _clock: GameClock
    _loaded: LoadedRooms
    _scheduler: Scheduler
    _stats: Stats
    _tasks: Tasks
    _run_ahead_seconds: float
    _hold_seconds: float
    _on_errands: Callable[[], None]
    _errors: ErrorFeed

    def __post_init__(self) -> None:
        self._run_ahead_ticks = self._clock.ticks_in(self._run_ahead_seconds)
        self._faults_logged: set[str] = set()
        self._under_way: list[tuple[float, int]] = []
        """When each transaction was first sent, and for how many rooms."""
        self.failing = False

    def count_overdue(self) -> int:
        late = self._clock.monotonic() - OVERDUE_SECONDS
        return sum(rooms for sent, rooms in self._under_way if self.failing or sent <= late)

    async def serve(self, line: Line) -> None:
        """Several may serve one line, so that one drafts while the database works for another."""
        slicer = Slicer(self._clock, is_upkeep=line.is_bulk)
        while True:
            async with line.drafting:
                await line.wait()
                slicer.restart()
                drafts = await self._draft_batch(line, slicer)
                line.note_batch(len(drafts))
            verdicts = await self._write(list(drafts.values())) if drafts else []
            slicer.restart()
            for (room, commit), verdict in zip(drafts.items(), verdicts, strict=True):
                self._conclude(room, commit, verdict)
                if slicer.spent():
                    await slicer.breathe()
            await asyncio.sleep(0)  # Those just released see their rooms before the next draft.

    async def _draft_batch(self, line: Line, slicer: Slicer) -> dict[RoomState, RoomCommit]:
        drafts: dict[RoomState, RoomCommit] = {}
        rows = 0
        while len(drafts) < BATCH_ROOMS and rows < _BATCH_ROWS and (room := line.take()):
            commit = room.draft(self._scheduler.now())
            if commit and (pending := room.held_for):
                self._tasks.start(self._hold(room, commit, pending))
            elif commit:
                drafts[room] = commit
                rows += len(commit.credits) + len(commit.items) + len(commit.statements)
                rows += len(commit.errands)
            else:
                self._scheduler.sync(room)
                self._loaded.update(room)
            if slicer.spent():
                await slicer.breathe()
        return drafts

    async def _hold(self, room: RoomState, commit: RoomCommit, pending: PendingCommand) -> None:
        """Hand a draft to the trade that will write it, and wait to hear what came of it."""
        verdict = Verdict.CONFLICT
        self._under_way.append(sent := (self._clock.monotonic(), 1))
        if pending.verdict and not pending.answer.done():
            pending.confirm(commit)
            await asyncio.wait([pending.verdict], timeout=self._hold_seconds)
            pending.verdict.cancel()
            verdict = Verdict.FENCED if pending.verdict.cancelled() else pending.verdict.result()
        # With the outcome unknown, the room is given up, and its next owner reads which it was.
        while verdict is Verdict.FENCED:
            try:
                await release_room(self._database, room.id, commit.epoch)
                break
            except StoreUnavailable:
                await asyncio.sleep(RETRY_SECONDS)
        self._under_way.remove(sent)
        self._conclude(room, commit, verdict)

    def _conclude(self, room: RoomState, commit: RoomCommit, verdict: Verdict | Exception) -> None:
        news = room.conclude(verdict)
        if verdict is Verdict.APPLIED:
            self._stats.room_commits += 1
            if commit.errands or any(deal.errands for deal in commit.deals):
                self._on_errands()
            if commit.fault:
                self._report(room, commit.fault)
        played, skipped = room.tick_counts
        self._stats.played_ticks += played
        self._stats.skipped_ticks += skipped
        if commit.journal:
            self._scheduler.show_soon(room)
        self._scheduler.sync(room, news)
        self._loaded.update(room)

    def _report(self, room: RoomState, fault: Fault) -> None:
        self._errors.tell(Sighting(fault, PAUSE, room.game.name, room.id))
        self._stats.rooms_paused += 1
        detail = fault.cause if fault.id in self._faults_logged else f"\n{fault.error}"
        self._faults_logged.add(fault.id)
        logger.error(
            "room %s is paused before tick %d by fault %s (see `relica rooms list`): %s",
            *(room.id, fault.tick, fault.id, detail),
        )

    async def _write(self, commits: Sequence[RoomCommit]) -> list[Verdict | Exception]:
        """Waits out any outage. An exception in the result is the fault of that one room."""
        horizon = self._clock.now() + self._run_ahead_ticks
        self._scheduler.horizons.append(horizon)
        self._under_way.append(sent := (self._clock.monotonic(), len(commits)))
        try:
            return await self._send(commits)
        finally:
            self._scheduler.horizons.remove(horizon)
            self._under_way.remove(sent)

    async def _send(self, commits: Sequence[RoomCommit]) -> list[Verdict | Exception]:
        """The outcome of an unanswered attempt is unknown, so the same commits go again unchanged.

        Any other failure is traced to its room by halves.
        """
        while True:
            started = self._clock.monotonic()
            try:
                verdicts = await commit_rooms(self._database, commits, self._clock.wall_ms())
            except StoreUnavailable as error:
                self._stats.failed_transactions += 1
                if not self.failing:
                    logger.error("cannot commit to %s, retrying: %s", self._database.name, error)
                self.failing = True
                await asyncio.sleep(RETRY_SECONDS)
                continue
            except Exception as error:
                if len(commits) == 1:
                    return [error]
                break
            if self.failing:
                logger.warning("commits to %s go through again", self._database.name)
            self.failing = False
            self._stats.commit_latency.observe(self._clock.monotonic() - started)
            return [*verdicts]
        half = len(commits) // 2
        return await self._send(commits[:half]) + await self._send(commits[half:])
