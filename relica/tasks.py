"""Background tasks whose failure is never silent, and awaiting what may not be async."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from inspect import isawaitable
from typing import Any, TypeVar

logger = logging.getLogger("relica")

T = TypeVar("T")


async def resolved(value: T | Awaitable[T]) -> T:
    """What a hook gives, whether it is plain or async."""
    return await value if isawaitable(value) else value


async def nap(seconds: float, alarm: asyncio.Event) -> None:
    """Sleep until `alarm` is set, or at most this long, and then clear it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await alarm.wait()
    alarm.clear()


async def lateness(seconds: float) -> float:
    """Sleep, and say by how many seconds the event loop overslept."""
    due = time.monotonic() + seconds
    await asyncio.sleep(seconds)
    return max(time.monotonic() - due, 0)


@contextmanager
def in_background(work: Coroutine[Any, Any, object]) -> Iterator[None]:
    """Run `work` until the block ends."""
    task = Tasks().start(work)
    try:
        yield
    finally:
        task.cancel()


class Tasks:
    """A group of background tasks."""

    def __init__(self) -> None:
        self._running: dict[asyncio.Task[Any], None] = {}
        self.failure: BaseException | None = None

    @property
    def count(self) -> int:
        return len(self._running)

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

    async def finish(self, seconds: float) -> None:
        """Cancel those that are still running after this long."""
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)
        await self.cancel()

    async def cancel(self) -> None:
        running = list(self._running)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
