"""PostgreSQL on asyncpg.

Nothing outlives a transaction (no named statement, setting or session lock), so a pooler in
transaction mode needs no special set-up.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import asyncpg
from msgspec import json

from relica.errors import SetupError
from relica.store.database import Batch, Database, Row, StoreUnavailable, Transaction

T = TypeVar("T")

_POOL_SIZE = 8
_APPLICATION = "relica"
_SCHEMA_LOCK = int.from_bytes(b"relica")
# SQLSTATE prefixes that blame the connection or the server, not the statement.
_OUTAGES = ("08", "25006", "25P03", "28", "3D", "40", "53", "55P03", "57", "58", "XX")
# Every statement reaches rows by key. A table that grows faster than its statistics would
# otherwise be scanned whole for each batch.
_BY_INDEX = (
    "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off;"
    " SET LOCAL enable_mergejoin = off; SET LOCAL jit = off"
)


@lru_cache(maxsize=512)
def _batch_statement(batch: Batch) -> str:
    columns = batch.typed_columns()
    arrays = ", ".join(
        f"${n}::bytea[]"
        if kind == "bytea"
        else f"ARRAY(SELECT json_array_elements_text(${n}))::{kind}[]"
        for n, (_, kind) in enumerate(columns, 1)
    )
    names = ", ".join(name for name, _ in columns)
    return batch.sql.format(
        batch=f"unnest({arrays}) AS batch({names})",
        for_update=_Session.for_update,
        skip_locked=_Session.skip_locked,
    )


def _is_outage(error: Exception) -> bool:
    if isinstance(error, asyncpg.PostgresError):
        return (error.sqlstate or "").startswith(_OUTAGES)
    lost = (OSError, asyncpg.InterfaceError)
    return isinstance(error, lost) and not isinstance(error, ValueError)


async def _within(seconds: float, work: Callable[..., Awaitable[T]], *args: Any) -> T:
    """It makes the call itself, since a lost connection raises before there is any to await."""
    try:
        async with asyncio.timeout(seconds):
            return await work(*args)
    except Exception as error:
        if isinstance(error, asyncpg.InternalClientError):  # Its text is of asyncpg's own states.
            raise StoreUnavailable("the server ended the connection") from error
        if _is_outage(error):
            raise StoreUnavailable(str(error) or f"no answer in {seconds:g} s") from error
        raise


class _Session(Transaction):
    for_update = "FOR UPDATE"
    skip_locked = "FOR UPDATE SKIP LOCKED"

    def __init__(self, connection: Any, timeout_seconds: float) -> None:
        self._connection = connection
        self._timeout_seconds = timeout_seconds

    async def script(self, sql: str) -> None:
        await _within(self._timeout_seconds, self._connection.execute, sql)

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        rows: list[Row] = await _within(self._timeout_seconds, self._connection.fetch, sql, *params)
        return rows

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            await _within(self._timeout_seconds, self._connection.executemany, sql, rows)

    async def fetch_batch(self, batch: Batch, rows: Sequence[Row]) -> list[Row]:
        if not rows:
            return []
        # One JSON text for a column is ten times cheaper to build than an asyncpg array.
        columns = (
            values if kind == "bytea" else json.encode(values).decode()
            for (_, kind), values in zip(
                batch.typed_columns(), zip(*rows, strict=True), strict=True
            )
        )
        return await self.fetch(_batch_statement(batch), *columns)

    async def execute_batch(self, batch: Batch, rows: Sequence[Row]) -> None:
        await self.fetch_batch(batch, rows)

    async def table_names(self) -> list[str]:
        tables = await self.fetch(
            "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        )
        return [name for (name,) in tables]

    async def lock_schema(self) -> None:
        self._timeout_seconds = 3600  # A migration may rewrite a large table.
        await self.fetch("SELECT pg_advisory_xact_lock($1)", _SCHEMA_LOCK)


async def _nothing_to_reset(connection: Any) -> None:
    """Spares asyncpg's clean-up query on each release."""


class PostgresDatabase(Database):
    dialect = "postgresql"
    exclusive = False

    def __init__(self, name: str, pool: Any, timeout_seconds: float) -> None:
        self.name = name
        self._pool = pool
        self._timeout_seconds = timeout_seconds

    @classmethod
    async def open(cls, url: str, timeout_seconds: float) -> "PostgresDatabase":
        name = "PostgreSQL"
        try:
            parts = urlsplit(url)
            name = f"postgresql://{parts.netloc.rpartition('@')[2]}{parts.path}"
            pool = await asyncpg.create_pool(
                url,
                min_size=0,
                max_size=_POOL_SIZE,
                statement_cache_size=0,
                timeout=timeout_seconds,
                reset=_nothing_to_reset,
            )
            async with pool.acquire() as connection:
                near_end = connection._transport.get_extra_info("sockname")  # type: ignore[attr-defined]
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise SetupError(f"cannot connect to {name}: {str(error) or 'no answer'}") from error
        database = cls(name, pool, timeout_seconds)
        database.local_address = near_end[0] if isinstance(near_end, tuple) else None
        return database

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[_Session]:
        connection = await _within(self._timeout_seconds, self._pool.acquire)
        try:
            yield _Session(connection, self._timeout_seconds)
        except BaseException:
            # Hanging up rolls back without waiting on a server that may have gone silent.
            with suppress(asyncpg.InterfaceError):  # Raised if it is lost already.
                connection.terminate()
            raise
        finally:
            await self._pool.release(connection)

    @asynccontextmanager
    async def _begin(self, mode: str) -> AsyncIterator[Transaction]:
        # The server ends a transaction whose client was cut off, which frees its locks.
        idle_ms = round(self._timeout_seconds * 1000)
        async with self._session() as session:
            await session.script(
                f"BEGIN {mode}; SET LOCAL idle_in_transaction_session_timeout = {idle_ms};"
                f" SET LOCAL application_name = '{_APPLICATION}'; {_BY_INDEX}"
            )
            yield session
            await session.script("COMMIT")

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self._begin("ISOLATION LEVEL READ COMMITTED")

    def snapshot(self) -> AbstractAsyncContextManager[Transaction]:
        return self._begin("ISOLATION LEVEL REPEATABLE READ READ ONLY")

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        async with self._session() as session:
            return await session.fetch(sql, *params)

    async def end_abandoned(self, seconds: float) -> None:
        # No timeout of PostgreSQL's covers a client that stops between preparing and executing.
        await self.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE application_name = $1 AND usename = current_user AND datname = current_database()
                AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
                AND state_change < now() - make_interval(secs => $2)""",
            *(_APPLICATION, seconds),
        )

    async def close(self) -> None:
        try:
            await _within(1, self._pool.close)
        except StoreUnavailable:
            self._pool.terminate()
