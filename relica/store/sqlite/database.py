"""A SQLite file, and the lock that keeps it to one server."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import IO, Any

from relica.errors import SetupError
from relica.store.database import Database, Row, Transaction
from relica.store.sqlite.connection import Connection

IN_MEMORY = ":memory:"
_OLDEST = (3, 35)  # The first with RETURNING.
_MOST_REMEMBERED = 1024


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


class SqliteDatabase(Database):
    """The store of one process: a connection that writes, and one that reads beside it."""

    dialect = "sqlite"
    exclusive = True

    def __init__(self, name: str, writer: Connection, reader: Connection) -> None:
        self.name = name
        self._writer = writer
        self._reader = reader
        self._lock: IO[str] | None = None
        self._connections: dict[str, Connection] = {}  # Which of the two each statement needs.

    @classmethod
    def open(cls, path: str, timeout_seconds: float, *, create: bool) -> "SqliteDatabase":
        if sqlite3.sqlite_version_info < _OLDEST:
            raise SetupError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and Relica needs "
                f"{_OLDEST[0]}.{_OLDEST[1]} or later; use a newer Python build, or PostgreSQL"
            )
        if path == IN_MEMORY:
            only = Connection(path, timeout_seconds)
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
            return cls(str(file), Connection(str(file), timeout_seconds), Connection(str(file)))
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

    async def private_copy(self) -> "SqliteDatabase":
        """In a nameless file in SQLite's temporary folder, which goes however the process ends."""
        folders = (*map(os.environ.get, ("SQLITE_TMPDIR", "TMPDIR")), "/var/tmp", "/tmp", ".")
        folder = next(one for one in folders if one and os.access(one, os.W_OK))
        ((size,),) = await self._reader.fetch_alone(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        if shutil.disk_usage(folder).free < 2 * size:  # A live server may share that disk.
            raise SetupError(
                f"a private copy of {self.name} needs {2 * size // 10**6 + 1} MB free in {folder}; "
                "set TMPDIR to a folder that has it"
            )
        only = await self._reader.copy("")
        return SqliteDatabase(self.name, only, only)

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self._writer.begin("IMMEDIATE")

    def snapshot(self) -> AbstractAsyncContextManager[Transaction]:
        return self._reader.begin("DEFERRED")

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        if connection := self._connections.get(sql):
            return await connection.fetch_alone(sql, *params)
        rows = await self._reader.fetch_if_it_only_reads(sql, *params)
        if len(self._connections) >= _MOST_REMEMBERED:
            self._connections.clear()
        self._connections[sql] = self._writer if rows is None else self._reader
        return await self._writer.fetch_alone(sql, *params) if rows is None else rows

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()
        if self._lock:
            self._lock.close()
