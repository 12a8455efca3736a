"""Runs one game's jobs, each at least once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from relica.durable.batching import Batcher
from relica.durable.clock import GameClock
from relica.durable.faults import describe
from relica.durable.game import Game
from relica.rooms.error_feed import ErrorFeed, Sighting
from relica.store import Database, StoreUnavailable, jobs
from relica.store.jobs import JobRun
from relica.tasks import Tasks, nap

logger = logging.getLogger("relica.durable")

JobHandler = Callable[[Game, JobRun], Awaitable[Any]]

HANDLER_SECONDS = 60
ATTEMPTS = 16
"""The waits between them double from a second, so the last comes after about nine hours."""

_MOST_RUNNING = 64
_POLL_SECONDS = 1
_SHORTEST_ROUND_SECONDS = 0.02


@dataclass
class JobRunner:
    """A job is claimed for longer than its handler may take, so that one process has it at once."""

    _database: Database
    _clock: GameClock
    _game: Game
    _handlers: Mapping[str, JobHandler]
    _errors: ErrorFeed
    _tasks: Tasks
    _upkeep: Tasks
    """The tasks that a drain cancels."""
    _db_timeout_seconds: float

    def __post_init__(self) -> None:
        self.has_news = asyncio.Event()
        self._running: set[asyncio.Task[None]] = set()
        self._ended = 0
        self._claiming = asyncio.Lock()
        self._finished = Batcher(self._finish, self._tasks)

    async def run_for_ever(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                await self._start_due()
            await asyncio.sleep(_SHORTEST_ROUND_SECONDS)
            await nap(_POLL_SECONDS, self.has_news)

    async def run_now(self) -> bool:
        """For tests: run what is due to its end. Says whether anything was."""
        before = self._ended
        await self._start_due()
        return bool(self._running and await asyncio.wait(self._running)) or self._ended > before

    async def _start_due(self) -> None:
        name = self._game.name
        async with self._claiming:
            space, now_ms = _MOST_RUNNING - len(self._running), self._clock.wall_ms()
            if not (space and await jobs.has_due_jobs(self._database, name, now_ms)):
                return
            until_ms = now_ms + round(1000 * (HANDLER_SECONDS + self._db_timeout_seconds))
            for job in await jobs.claim_jobs(self._database, name, now_ms, until_ms, space):
                self._running.add(task := self._upkeep.start(self._run(job)))
                task.add_done_callback(self._make_space)

    def _make_space(self, task: asyncio.Task[None]) -> None:
        self._running.remove(task)
        self._ended += 1
        self.has_news.set()

    async def _run(self, job: JobRun) -> None:
        error = await self._call_handler(job)
        with suppress(StoreUnavailable):  # Its claim runs out, and it is run again.
            await (self._put_off(job, error) if error else self._finished.get(job.id))

    async def _call_handler(self, job: JobRun) -> BaseException | None:
        try:
            if job.attempt > ATTEMPTS:
                raise RuntimeError("the server stopped during its last attempt")
            if (handler := self._handlers.get(job.name)) is None:
                raise LookupError(f"the `jobs` of {job.game!r} have no {job.name!r}")
            async with asyncio.timeout(HANDLER_SECONDS):
                await handler(self._game, job)
        except Exception as error:
            return error
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return error
        return None

    async def _put_off(self, job: JobRun, error: BaseException) -> None:
        fault, now_ms = describe(error, 0, 0), self._clock.wall_ms()
        self._errors.tell(Sighting(error, f"the job {job.name}", job.game))
        if is_last := job.attempt >= ATTEMPTS:
            text = "job %s has failed for good (see `relica jobs list`):\n%s"
            logger.error(text, job.id, fault.error)
        elif job.attempt == 1:
            logger.warning("job %s failed, and will be tried again: %s", job.id, fault.cause)
        due_ms = None if is_last else now_ms + 1000 * 2 ** (job.attempt - 1)
        await jobs.put_off_job(self._database, job, fault.cause, due_ms)

    async def _finish(self, job_ids: list[str]) -> dict[str, None]:
        await jobs.finish_jobs(self._database, job_ids, self._clock.wall_ms())
        return {}
