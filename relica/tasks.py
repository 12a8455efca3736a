"""Background tasks that are stopped together, and whose failure is never silent."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

logger = logging.getLogger("relica")

T = TypeVar("T")


class Tasks:
    """A group of background tasks."""

    def __init__(self) -> None:
        self._running: dict[asyncio.Task[Any], None] = {}
        self.failure: BaseException | None = None

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running[task] = None
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        del self._running[task]
        if not task.cancelled() and (error := task.exception()):
            self.failure = error
            logger.critical("a background task has failed", exc_info=error)

    async def cancel(self) -> None:
        running = list(self._running)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
