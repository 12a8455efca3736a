"""The thread behind a connection."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """A thread that does jobs in order, for half of what an executor's futures cost."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] | None = None

    def submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            threading.Thread(None, self._serve, "relica-sqlite", (self._jobs,), daemon=True).start()
        done = asyncio.get_running_loop().create_future()
        self._jobs.put((work, done))
        return done

    def stop(self) -> None:
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None

    @classmethod
    def _serve(cls, jobs: SimpleQueue[Any]) -> None:
        for work, done in iter(jobs.get, None):
            try:
                outcome = done.set_result, work()
            except BaseException as error:
                outcome = done.set_exception, error
            with suppress(RuntimeError):  # Its loop has closed.
                done.get_loop().call_soon_threadsafe(cls._settle, done, *outcome)
            del work, done, outcome  # Or their rows would stay in memory until the next job.

    @staticmethod
    def _settle(done: asyncio.Future[Any], setter: Callable[[Any], None], value: Any) -> None:
        if not done.cancelled():
            setter(value)
