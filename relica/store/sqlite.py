"""SQLite, on threads of its own so that the event loop never waits for the disk."""

import asyncio
import fcntl
import re
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TypeVar

from relica.errors import SetupError
from relica.store.database import Batch, Database, Row, StoreUnavailable, Transaction

T = TypeVar("T")

IN_MEMORY = ":memory:"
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


@lru_cache(maxsize=512)
def _statement(sql: str) -> str:
    return re.sub(r"('[^']*')|\$(\d+)", lambda found: found[1] or f"?{found[2]}", sql)


@lru_cache(maxsize=512)
def _batch_statement(batch: Batch) -> str:
    columns = (f"?{n} AS {name}" for n, (name, _) in enumerate(batch.typed_columns(), 1))
    table = f"(SELECT {', '.join(columns)}) AS batch"
    return _statement(batch.sql.format(batch=table, for_update="", skip_locked=""))


def _lock_beside(path: str) -> IO[str]:
    try:
        lock = Path(f"{Path(path).resolve()}-lock").open("a")  # noqa: SIM115
    except OSError as error:
        raise SetupError(f"cannot lock {path}: {error.strerror}") from error
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise SetupError(f"another Relica server is using {path}") from None
    return lock


class Connection(Transaction):
    """One connection, and the one thread that uses it."""

    for_update = skip_locked = ""  # A write transaction already locks the whole file.

    def __init__(self, path: str) -> None:
        self._thread = ThreadPoolExecutor(1, "relica-sqlite")
        self._turn = asyncio.Lock()
        self._sqlite = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._sqlite.execute("PRAGMA synchronous = FULL")

    def _submit(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.wrap_future(self._thread.submit(work))

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await self._submit(work)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUTAGES:
                raise StoreUnavailable(str(error)) from error
            raise

    @asynccontextmanager
    async def begin(self, mode: str) -> AsyncIterator[Transaction]:
        async with self._turn:
            try:
                await self.execute(f"BEGIN {mode}")
                yield self
                await self.execute("COMMIT")
            except BaseException:
                await asyncio.shield(self._submit(self._sqlite.rollback))
                raise

    async def fetch_alone(self, sql: str, *params: Any) -> list[Row]:
        async with self._turn:
            return await self.fetch(sql, *params)

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        return await self._run(lambda: self._sqlite.execute(_statement(sql), params).fetchall())

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            await self._run(lambda: self._sqlite.executemany(_statement(sql), rows).close())

    async def fetch_batch(self, batch: Batch, rows: Sequence[Row]) -> list[Row]:
        if not rows:
            return []
        sql, execute = _batch_statement(batch), self._sqlite.execute
        return await self._run(lambda: [found for row in rows for found in execute(sql, row)])

    async def execute_batch(self, batch: Batch, rows: Sequence[Row]) -> None:
        await self.execute_many(_batch_statement(batch), rows)

    async def table_names(self) -> list[str]:
        tables = await self.fetch(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
            " ORDER BY rowid"
        )
        return [name for (name,) in tables]

    async def lock_schema(self) -> None:
        """The write transaction is the lock."""

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)
        await asyncio.to_thread(self._sqlite.close)


class SqliteDatabase(Database):
    dialect = "sqlite"
    exclusive = True

    def __init__(self, name: str, writer: Connection, reader: Connection) -> None:
        self.name = name
        self._writer = writer
        self._reader = reader
        self._lock: IO[str] | None = None

    @classmethod
    def open(cls, path: str, *, create: bool) -> "SqliteDatabase":
        if path == IN_MEMORY:
            only = Connection(path)
            return cls(path, only, only)
        file = Path(path).expanduser()
        if not file.exists():
            if not create:
                raise SetupError(f"there is no database at {path}")
            try:
                file.touch(mode=0o600)  # It will hold the signing key and password hashes.
            except OSError as error:
                raise SetupError(f"cannot create {path}: {error.strerror}") from error
        try:
            return cls(str(file), Connection(str(file)), Connection(str(file)))
        except sqlite3.Error as error:
            raise SetupError(f"{path} is not a Relica database: {error}") from error

    async def claim(self) -> None:
        """Become the file's only server. The lock dies with the process, however that ends."""
        if self.name == IN_MEMORY:
            return
        self._lock = _lock_beside(self.name)
        await self._writer.fetch_alone("PRAGMA journal_mode = WAL")
        await self._writer.fetch_alone("PRAGMA cache_size = -16000")
        await self._writer.fetch_alone("PRAGMA wal_autocheckpoint = 10000")

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self._writer.begin("IMMEDIATE")

    def snapshot(self) -> AbstractAsyncContextManager[Transaction]:
        return self._reader.begin("DEFERRED")

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        connection = self._reader if sql.lstrip().startswith("SELECT") else self._writer
        return await connection.fetch_alone(sql, *params)

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()
        if self._lock:
            self._lock.close()
