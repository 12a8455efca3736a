"""A SQLite connection. What gives no rows waits, and crosses to the thread with what does."""

import asyncio
import re
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, TypeVar

from relica.store.database import (
    TIMEOUT_SECONDS,
    Batch,
    Row,
    StatementTooSlow,
    StoreUnavailable,
    Transaction,
)
from relica.store.sqlite.batches import Batches
from relica.store.sqlite.worker import Worker

T = TypeVar("T")

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
}
_STEPS_BETWEEN_LOOKS = 1_000_000  # Each look at the time waits for Python's lock.


@lru_cache(maxsize=512)
def _names(sql: str, count: int) -> Sequence[str]:
    """To SQLite `$1` is a name. Given a sequence, it would bind names in order of appearance."""
    if not re.search(r"\$\d", sql):
        return ()
    if count and f"${count}" not in sql:
        raise sqlite3.ProgrammingError(f"{count} parameters were given, but there is no ${count}")
    return [str(number) for number in range(1, count + 1)]


def _bound(sql: str, params: Row) -> Any:
    names = _names(sql, len(params))
    return dict(zip(names, params, strict=True)) if names else params


def _statements(script: str) -> Iterator[str]:
    """SQLite says where each ends. Python's `executescript` would commit first."""
    start = 0
    for semicolon in re.finditer(";", script):
        if sqlite3.complete_statement(statement := script[start : semicolon.end()]):
            yield statement
            start = semicolon.end()
    yield script[start:]


class Connection(Transaction):
    """One connection, and the one thread that uses it."""

    for_update = skip_locked = ""  # A write transaction already locks the whole file.

    def __init__(self, path: str, timeout_seconds: float = TIMEOUT_SECONDS) -> None:
        self._payout_seconds = timeout_seconds / 2
        self._worker = Worker()
        self._turn = asyncio.Lock()
        self._unsent: list[Callable[[], object]] = []
        self._sqlite = sqlite3.connect(
            path, isolation_level=None, check_same_thread=False, cached_statements=256
        )
        self._sqlite.execute("PRAGMA synchronous = FULL")
        self._sqlite.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the disk's cache.
        self._batches = Batches(self._sqlite)

    def _submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return self._worker.submit(work)

    async def _run(self, work: Callable[[], T]) -> T:
        unsent, self._unsent = self._unsent, []

        def in_order() -> T:
            for earlier in unsent:
                earlier()
            return work()

        try:
            return await self._submit(in_order)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUTAGES:
                raise StoreUnavailable(str(error)) from error
            raise

    @asynccontextmanager
    async def begin(self, mode: str) -> AsyncIterator[Transaction]:
        async with self._turn:
            try:
                self._unsent.append(lambda: self._sqlite.execute(f"BEGIN {mode}"))
                yield self
                await self.fetch("COMMIT")
            except BaseException:
                self._unsent.clear()
                await asyncio.shield(self._submit(self._sqlite.rollback))
                raise

    def _rows(self, sql: str, params: Row) -> list[Row]:
        return self._sqlite.execute(sql, _bound(sql, params)).fetchall()

    async def fetch_alone(self, sql: str, *params: Any) -> list[Row]:
        def alone() -> list[Row]:
            rows = self._rows(sql, params)
            if self._sqlite.in_transaction:  # A BEGIN, which would swallow others' statements.
                self._sqlite.rollback()
            return rows

        async with self._turn:
            return await self._run(alone)

    async def fetch_if_it_only_reads(self, sql: str, *params: Any) -> list[Row] | None:
        """SQLite judges that as it compiles the statement, before any of it runs."""
        denied = []

        def authorize(action: int, subject: str | None, *_: object) -> int:
            # A table-valued function such as json_each declares itself by such an update.
            if action in _READING or (action, subject) == (sqlite3.SQLITE_UPDATE, "sqlite_master"):
                return sqlite3.SQLITE_OK
            denied.append(action)
            return sqlite3.SQLITE_DENY

        def attempt() -> list[Row] | None:
            self._sqlite.set_authorizer(authorize)
            try:
                return self._rows(sql, params)
            except sqlite3.DatabaseError:
                if denied:
                    return None
                raise
            finally:
                self._sqlite.set_authorizer(None)

        async with self._turn:
            return await self._run(attempt)

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        return await self._run(lambda: self._rows(sql, params))

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            await self._run(lambda: [self._rows(sql, row) for row in rows])

    async def execute_payouts(self, sql: str, rows: Sequence[Row]) -> int:
        def run() -> int:
            ends: float | None = None
            touched = 0

            def is_late() -> bool:
                nonlocal ends
                ends = ends or time.thread_time() + self._payout_seconds
                return time.thread_time() > ends

            self._sqlite.set_progress_handler(is_late, _STEPS_BETWEEN_LOOKS)
            try:
                for row in rows:
                    ends, changes = None, self._sqlite.total_changes
                    # Rows are not kept, since there may be no end to them.
                    found = sum(1 for _ in self._sqlite.execute(sql, _bound(sql, row)))
                    touched = found or self._sqlite.total_changes - changes
            except sqlite3.OperationalError as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                    raise StatementTooSlow(sql, self._payout_seconds) from None
                raise
            finally:
                self._sqlite.set_progress_handler(None, 0)
            return touched

        return await self._run(run)

    async def execute_script(self, sql: str) -> None:
        await self._run(lambda: [self._rows(statement, ()) for statement in _statements(sql)])

    async def fetch_batch(self, batch: Batch, rows: Sequence[Row]) -> list[Row]:
        return await self._run(lambda: self._batches.run(batch, rows)) if rows else []

    async def execute_batch(self, batch: Batch, rows: Sequence[Row]) -> None:
        if rows:
            rows = list(rows)
            self._unsent.append(lambda: self._batches.run(batch, rows))

    async def table_names(self) -> list[str]:
        tables = await self.fetch(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
            " ORDER BY rowid"
        )
        return [name for (name,) in tables]

    async def copy(self, path: str) -> "Connection":
        """All of the database, as it is at one moment."""
        other = Connection(path)
        async with self._turn:
            await self._run(lambda: self._sqlite.backup(other._sqlite))
        return other

    async def lock_schema(self) -> None:
        """The write transaction is the lock."""

    async def lock_game_tables(self, *, alone: bool) -> None:
        """The write transaction is the lock."""

    async def close(self) -> None:
        try:
            await self._submit(self._sqlite.close)
        finally:
            self._worker.stop()
