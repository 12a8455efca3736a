"""What a process gives to every one of its rooms."""

import asyncio
import secrets
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from relica.rooms.clock import Clock
from relica.rooms.error_feed import ErrorFeed
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import Future, log
from relica.rooms.presence import Topics
from relica.rooms.sign_ins import SignIns
from relica.settings import Settings


def new_id() -> str:
    """It never starts with `-`, which a command line would take for a flag."""
    return secrets.token_urlsafe(9).replace("-", "_")


class Lifecycles:
    """The creations, joins, leaves and disposals in progress. A shutdown waits for them."""

    def __init__(self) -> None:
        self._tasks: set[Future] = set()

    def start(self, work: Coroutine[Any, Any, Any]) -> Future:
        """Run what must finish even if the request that began it is abandoned."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def wait_for_all(self) -> None:
        while self._tasks:
            await asyncio.wait(tuple(self._tasks))

    def _finished(self, task: Future) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error is not None and not isinstance(error, MatchmakeError):
            log.error("a room's lifecycle failed", exc_info=error)


@dataclass(frozen=True, slots=True, kw_only=True)
class RoomServices:
    """Time, settings and the like. None of them knows of any room but the one that calls it."""

    process_id: str = field(default_factory=new_id)
    public_address: str | None = None
    settings: Settings = field(default_factory=Settings)
    clock: Clock = field(default_factory=Clock)
    sign_ins: SignIns = field(default_factory=SignIns)
    topics: Topics = field(default_factory=Topics)
    errors: ErrorFeed = field(default_factory=ErrorFeed)
    lifecycles: Lifecycles = field(default_factory=Lifecycles)
