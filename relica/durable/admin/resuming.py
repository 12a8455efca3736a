"""Resuming paused rooms from outside any server, and watching what a server makes of them."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence

from relica.durable.membership import is_running, this_host
from relica.store import Database
from relica.store.pauses import Position, read_positions, resume_rooms
from relica.store.processes import read_processes
from relica.store.records import Fault, Status

_PAGE = 500
_POLL_SECONDS = 0.1
_REST_FACTOR = 4
_SLACK_MS = 2000
"""A room that has caught up is still dated a little earlier, by a tick and by another's clock."""


class Resumption:
    """Some rooms on their way from a pause to playing, or to another pause."""

    def __init__(self, database: Database, now_ms: int | None = None) -> None:
        self.playing = 0
        self.paused_again: Counter[str] = Counter()
        """By the id of the fault."""
        self.faults: dict[str, Fault] = {}
        self._database = database
        self._waiting: dict[str, tuple[int, int]] = {}
        """By room, the number of its last commit, and the tick of its fault."""
        self._resumed_ms = now_ms or time.time_ns() // 1_000_000

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    async def resume(
        self, room_ids: Sequence[str], is_wanted: Callable[[Fault | None], bool] = lambda _: True
    ) -> None:
        for first in range(0, len(room_ids), _PAGE):
            async with self._database.transaction() as transaction:
                before = await read_positions(transaction, room_ids[first : first + _PAGE])
                page = sorted(room_id for room_id, room in before.items() if is_wanted(room.fault))
                resumed = await resume_rooms(transaction, page)
            for room_id in resumed:
                room = before[room_id]
                self._waiting[room_id] = room.commit_number, room.fault.tick if room.fault else 0

    async def may_be_served(self) -> bool:
        """A process on another machine is taken to be alive."""
        host = this_host()
        return any(
            not process.gone and (process.host != host or is_running(process.pid))
            for process in await read_processes(self._database)
        )

    async def watch(self, seconds: float) -> None:
        """Until each has caught up or been paused again, or the time is over."""
        ends = time.monotonic() + seconds
        while self._waiting and time.monotonic() < ends:
            await self._look()

    async def watch_while_moving(self, quiet_seconds: float) -> None:
        """The same, until there has been no news of any for that long."""
        waiting = None
        while self.waiting not in (0, waiting):
            waiting = self.waiting
            await self.watch(quiet_seconds)

    async def _look(self) -> None:
        started, room_ids = time.monotonic(), list(self._waiting)
        for first in range(0, len(room_ids), _PAGE):
            async with self._database.snapshot() as reads:
                positions = await read_positions(reads, room_ids[first : first + _PAGE])
            for room_id, position in positions.items():
                self._notice(room_id, position)
        if self._waiting:  # Looking at very many must leave the database to waking them.
            await asyncio.sleep(max(_POLL_SECONDS, _REST_FACTOR * (time.monotonic() - started)))

    def _notice(self, room_id: str, now: Position) -> None:
        commit_number, bad_tick = self._waiting[room_id]
        if now.commit_number == commit_number:
            return
        if now.status == Status.PAUSED and now.fault:
            self.paused_again[now.fault.id] += 1
            self.faults.setdefault(now.fault.id, now.fault)
        elif self._has_caught_up(bad_tick, now):
            self.playing += 1
        else:
            return
        del self._waiting[room_id]

    def _has_caught_up(self, bad_tick: int, now: Position) -> bool:
        """A room commits its good ticks on the way to a fault too, so a commit proves nothing."""
        if now.tick < bad_tick:
            return now.status == Status.FINISHED
        return now.status != Status.PLAYING or now.tick_time_ms >= self._resumed_ms - _SLACK_MS
