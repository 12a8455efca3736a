"""Gets commits into the database, however often it fails."""

import asyncio
import logging
from collections.abc import Sequence

from relica.durable.clock import GameClock
from relica.durable.scheduler import Scheduler
from relica.durable.stats import Stats
from relica.store import Database, StoreUnavailable
from relica.store.commits import commit_rooms
from relica.store.records import RoomCommit, Verdict

logger = logging.getLogger("relica.durable")

RETRY_SECONDS = 0.5


class Writer:
    def __init__(
        self,
        database: Database,
        clock: GameClock,
        scheduler: Scheduler,
        stats: Stats,
        run_ahead_seconds: float,
    ) -> None:
        self._database = database
        self._clock = clock
        self._scheduler = scheduler
        self._stats = stats
        self._run_ahead_ticks = clock.ticks_in(run_ahead_seconds)
        self.failing = False

    async def write(self, commits: Sequence[RoomCommit]) -> list[Verdict | Exception]:
        """Waits out any outage. An exception in the result is the fault of that one room."""
        horizon = self._clock.now() + self._run_ahead_ticks
        self._scheduler.horizons.append(horizon)
        try:
            return await self._isolate(commits)
        finally:
            self._scheduler.horizons.remove(horizon)

    async def _isolate(self, commits: Sequence[RoomCommit]) -> list[Verdict | Exception]:
        try:
            return [*await self._retry(commits)]
        except Exception as error:
            if len(commits) == 1:
                return [error]
        half = len(commits) // 2
        return await self._isolate(commits[:half]) + await self._isolate(commits[half:])

    async def _retry(self, commits: Sequence[RoomCommit]) -> list[Verdict]:
        """The outcome of a failed attempt is unknown, so the same commits go again unchanged."""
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
            if self.failing:
                logger.warning("commits to %s go through again", self._database.name)
            self.failing = False
            self._stats.commit_latency.observe(self._clock.monotonic() - started)
            return verdicts
