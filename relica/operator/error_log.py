"""Counts this process's errors by cause, and adds them to the database's history."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count, islice

from relica.durable.clock import GameClock
from relica.durable.errors import CommandFailed
from relica.durable.faults import describe, fault_id, printable
from relica.durable.rooms import DurableRooms
from relica.rooms.error_feed import ErrorFeed, Sighting
from relica.store import Database, StoreUnavailable
from relica.store.error_history import (
    MOST_CAUSES,
    PAUSE,
    ErrorTally,
    add_sightings,
    forget_old_causes,
    read_recent,
)
from relica.store.records import Fault
from relica.tasks import in_background

_RECENT_MS = 600_000
_SAVE_SECONDS = 1
_LAST_SAVE_SECONDS = 2
_SAVES_A_PRUNING = 60
_MOST_UNSAVED_ACCOUNTS = 10_000
_MOST_WORDINGS = 10


class ErrorLog:
    """However many errors there are, each cause costs one traceback and one write a second."""

    def __init__(
        self, database: Database, durable: DurableRooms | None, retention_days: float
    ) -> None:
        self._database = database
        self._rulebooks = durable.rulebooks if durable else {}
        self.now_ms = (durable.clock if durable else GameClock()).wall_ms
        self._retention_ms = round(retention_days * 86_400_000)
        self._unsaved: dict[str, tuple[ErrorTally, set[str]]] = {}
        self._saving = asyncio.Lock()
        self._seen_ms: dict[str, int] = {}
        self._wordings: dict[str, set[str]] = {}

    @asynccontextmanager
    async def listening_to(self, feed: ErrorFeed) -> AsyncIterator[None]:
        with suppress(StoreUnavailable):
            self._seen_ms = await read_recent(self._database, self.now_ms() - _RECENT_MS)
        feed.listeners.append(self._note)
        try:
            with in_background(self._save_for_ever()):
                yield
        finally:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_SAVE_SECONDS):
                    await self.save()

    def recent_causes(self) -> list[str]:
        """Of errors that paused no room, in the last ten minutes."""
        since_ms = self.now_ms() - _RECENT_MS
        return [cause_id for cause_id, seen_ms in self._seen_ms.items() if seen_ms > since_ms]

    def _note(self, sighting: Sighting) -> None:
        error = sighting.error
        while isinstance(error, CommandFailed) and error.__cause__:
            error = error.__cause__
        if isinstance(error, Fault):  # It is told once it is committed, which may be much later.
            cause_id, now_ms = error.id, error.paused_ms
        else:
            cause_id, now_ms = self._cause_id(error), self.now_ms()
        if cause_id not in self._unsaved:
            if len(self._unsaved) >= MOST_CAUSES:
                return
            fault = error if isinstance(error, Fault) else describe(error, 0, now_ms)
            rulebook = self._rulebooks.get(sighting.room_type)
            release = rulebook.release.number if rulebook else 0
            where = map(printable, (sighting.during, sighting.room_type, sighting.room_id))
            during, room_type, room_id = where
            first = ErrorTally(
                *(cause_id, fault.cause, fault.error, during, room_type, room_id),
                *(sighting.account or "", release, release, now_ms, now_ms),
            )
            self._unsaved[cause_id] = first, set()
        tally, accounts = self._unsaved[cause_id]
        tally.times += 1
        tally.first_ms, tally.last_ms = min(tally.first_ms, now_ms), max(tally.last_ms, now_ms)
        if sighting.during != PAUSE:
            self._seen_ms.pop(cause_id, None)
            self._seen_ms[cause_id] = now_ms
            if len(self._seen_ms) > MOST_CAUSES:
                del self._seen_ms[next(iter(self._seen_ms))]
        if sighting.account and len(accounts) < _MOST_UNSAVED_ACCOUNTS:
            accounts.add(sighting.account)

    def _cause_id(self, error: BaseException) -> str:
        """A client may choose an error's words, and must not crowd out every other cause."""
        cause_id, statement_id = fault_id(error), fault_id(error, by_wording=False)
        wordings = self._wordings.setdefault(statement_id, set())
        if len(wordings) < _MOST_WORDINGS:
            wordings.add(cause_id)
        return cause_id if cause_id in wordings else statement_id

    async def save(self) -> None:
        """What cannot be written is kept for the next time."""
        async with self._saving:
            for cause_id in list(self._unsaved):
                tally, accounts = self._unsaved.pop(cause_id)
                try:
                    await add_sightings(self._database, tally, accounts)
                except StoreUnavailable:
                    if since := self._unsaved.get(cause_id):
                        tally.times, tally.last_ms = tally.times + since[0].times, since[0].last_ms
                        accounts.update(islice(since[1], _MOST_UNSAVED_ACCOUNTS - len(accounts)))
                    self._unsaved[cause_id] = tally, accounts
                    return

    async def _save_for_ever(self) -> None:
        for saves in count(1):
            await asyncio.sleep(_SAVE_SECONDS)
            await asyncio.shield(self.save())  # A shutdown's own save then waits for this one.
            if saves % _SAVES_A_PRUNING == 0:
                before_ms = self.now_ms() - self._retention_ms if self._retention_ms else 0
                with suppress(StoreUnavailable):
                    await forget_old_causes(self._database, before_ms)
