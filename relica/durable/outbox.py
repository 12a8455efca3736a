"""Which rooms to commit next, and when."""

import asyncio
from collections import deque
from enum import IntEnum
from itertools import islice

from relica.durable.run import Run

BATCH_ROOMS = 400
# Long enough for a busy server to gather its level-ups into one transaction.
_SOON_SECONDS = 0.2


class Urgency(IntEnum):
    ROUTINE = 1
    SOON = 2
    NOW = 3


class Outbox:
    """Gathers rooms into batches, each released when its first room has waited long enough.

    A small server so writes one transaction an interval, and a large one an even stream.
    """

    def __init__(self, reward_seconds: float) -> None:
        self._delays = {
            Urgency.ROUTINE: reward_seconds,
            Urgency.SOON: min(_SOON_SECONDS, reward_seconds),
        }
        self._gathering: dict[Urgency, list[Run]] = {}
        self._due: deque[Run] = deque()
        self.has_due = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len(self._due)

    def mark(self, run: Run, urgency: Urgency) -> None:
        if run.urgency >= urgency:
            return
        run.urgency = urgency
        if urgency is Urgency.NOW:
            self._due.appendleft(run)
            self.has_due.set()
            return
        batch = self._gathering.get(urgency)
        if batch is None or len(batch) == BATCH_ROOMS:
            batch = self._gathering[urgency] = []
            loop = asyncio.get_running_loop()
            loop.call_later(self._delays[urgency], self._release, urgency, batch)
        batch.append(run)

    def hand_over(self, run: Run) -> None:
        run.leaving = True
        self.mark(run, Urgency.NOW)

    def mark_again(self, run: Run) -> None:
        """For a room whose turn came while it could not be committed."""
        urgency, run.urgency = run.urgency, 0
        if urgency:
            self.mark(run, Urgency(urgency))

    def _release(self, urgency: Urgency, batch: list[Run]) -> None:
        if self._gathering.get(urgency) is batch:
            del self._gathering[urgency]
        if urgency is Urgency.SOON:
            self._due.extendleft(batch)
        else:
            self._due.extend(batch)
        self.has_due.set()

    def upcoming(self, count: int) -> list[Run]:
        return list(islice(self._due, count))

    def take(self) -> Run | None:
        while self._due:
            run = self._due.popleft()
            if run.urgency and not run.committing:
                run.urgency = 0
                return run
        self.has_due.clear()
        return None
