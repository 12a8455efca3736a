"""Which rooms to commit next, and when."""

import asyncio
from collections import deque
from time import monotonic

from relica.durable.phases import Urgency
from relica.durable.state import RoomState

BATCH_ROOMS = 200
OVERDUE_SECONDS = 1
"""A commit is overdue once it has waited this long for its turn, or for the database."""
# Long enough for a busy server to gather many rooms into one transaction.
_SOON_SECONDS = 0.1
CROWDED_SECONDS = 0.015
"""A transaction costs as much as several commands, so a crowd gets no more than one this often."""


class Line:
    """Rooms whose turn has come."""

    def __init__(self, marks: dict[RoomState, Urgency], *, is_bulk: bool) -> None:
        self.is_bulk = is_bulk
        self.rooms: deque[RoomState] = deque()
        self.drafting = asyncio.Lock()
        """Held by the one of its committers that is taking rooms from it."""
        self._has_rooms = asyncio.Event()
        self._marks = marks
        self._next_batch_at = 0.0
        self._busy_since = 0.0

    @property
    def is_late(self) -> bool:
        return monotonic() - self._busy_since >= OVERDUE_SECONDS

    def add(self, *rooms: RoomState) -> None:
        self.rooms += rooms
        if not self._has_rooms.is_set():
            self._busy_since = monotonic()
            self._has_rooms.set()

    def note_batch(self, rooms: int) -> None:
        is_crowded = 1 < rooms < BATCH_ROOMS
        self._next_batch_at = asyncio.get_running_loop().time() + CROWDED_SECONDS * is_crowded

    async def wait(self) -> None:
        """For a room, and after a crowded batch for others to join it."""
        await self._has_rooms.wait()
        if (seconds := self._next_batch_at - asyncio.get_running_loop().time()) > 0:
            await asyncio.sleep(seconds)

    def take(self) -> RoomState | None:
        while self.rooms:
            room = self.rooms.popleft()
            if self._marks.pop(room, None):
                return room
        self._has_rooms.clear()
        return None


class CommitQueue:
    """Rooms that a player waits for go at once, in a line of their own. The rest are gathered into
    batches, each released when its first room has waited long enough.

    A small server so writes one transaction an interval, and a large one an even stream.
    """

    def __init__(self, reward_seconds: float) -> None:
        self._delays = {
            Urgency.ROUTINE: reward_seconds,
            Urgency.SOON: min(_SOON_SECONDS, reward_seconds),
        }
        self._marks: dict[RoomState, Urgency] = {}
        self._gathering: dict[Urgency, list[RoomState]] = {}
        self.express = Line(self._marks, is_bulk=False)
        self.bulk = Line(self._marks, is_bulk=True)

    def count_overdue(self) -> int:
        """A line may hold a room twice, or one that has gone since."""
        late = {room for line in (self.express, self.bulk) if line.is_late for room in line.rooms}
        return sum(room in self._marks for room in late)

    def mark(self, room: RoomState, urgency: Urgency) -> None:
        if self._marks.get(room, Urgency.NONE) >= urgency:
            return
        self._marks[room] = urgency
        if urgency is Urgency.NOW:
            self.express.add(room)
            return
        batch = self._gathering.get(urgency)
        if batch is None:
            batch = self._gathering[urgency] = []
            loop = asyncio.get_running_loop()
            loop.call_later(self._delays[urgency], self._release, urgency, batch)
        batch.append(room)
        if len(batch) == BATCH_ROOMS:
            del self._gathering[urgency]
            if urgency is Urgency.SOON:
                self._release(urgency, batch)

    def forget(self, room: RoomState) -> None:
        self._marks.pop(room, None)

    def _release(self, urgency: Urgency, batch: list[RoomState]) -> None:
        if self._gathering.get(urgency) is batch:
            del self._gathering[urgency]
        if batch:
            self.bulk.add(*batch)
            batch.clear()
