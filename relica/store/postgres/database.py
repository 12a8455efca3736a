"""A PostgreSQL database, through a few connections.

Behind a pooler nothing outlives a transaction (no named statement, setting or session lock), so
one in transaction mode needs no special set-up.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

from relica.errors import SetupError
from relica.store.database import Database, Row, StoreUnavailable, Transaction
from relica.store.postgres.connection import Connection, Statement
from relica.store.postgres.transaction import APPLICATION, PostgresTransaction, beginning
from relica.store.postgres.url import PostgresUrl
from relica.store.postgres.values import encode_row

_POOL_SIZE = 8
_LONGEST_IDLE_SECONDS = 180  # Some firewalls forget a silent connection after four minutes.
_ROLLBACK = (Statement("ROLLBACK"),)


class _Pool:
    """Lends the connection that was used last, whose statements and plans are the warmest."""

    def __init__(self, url: PostgresUrl, timeout_seconds: float) -> None:
        self._url = url
        self._timeout_seconds = timeout_seconds
        self._free = asyncio.Semaphore(_POOL_SIZE)
        self._idle: list[Connection] = []
        self._closed = False

    async def borrow(self) -> Connection:
        if not self._free.locked():
            await self._free.acquire()
        else:
            try:
                async with asyncio.timeout(self._timeout_seconds):
                    await self._free.acquire()
            except TimeoutError:
                raise StoreUnavailable(
                    f"no connection came free in {self._timeout_seconds:g} s"
                ) from None
        try:
            if connection := self._take_idle():
                await connection.tidy()
            else:
                connection = Connection(await self._url.connect(), self._timeout_seconds)
                await connection.detect_pooler()
        except BaseException:
            self._free.release()
            raise
        return connection

    def _take_idle(self) -> Connection | None:
        if self._closed:
            raise StoreUnavailable("the database has been closed")
        too_old = asyncio.get_running_loop().time() - _LONGEST_IDLE_SECONDS
        while self._idle and self._idle[0].last_used < too_old:
            self._idle.pop(0).close()
        while self._idle:
            if not (connection := self._idle.pop()).closed:
                return connection
        return None

    def give_back(self, connection: Connection) -> None:
        if self._closed or connection.in_transaction:
            connection.close()
        elif not connection.closed:
            connection.timeout_seconds = self._timeout_seconds  # A migration lengthens it.
            self._idle.append(connection)
        self._free.release()

    def close(self) -> None:
        """A connection that is lent out finishes its work first."""
        self._closed = True
        while self._idle:
            self._idle.pop().close()


class PostgresDatabase(Database):
    """The store that any number of processes can share."""

    dialect = "postgresql"
    exclusive = False

    def __init__(self, url: PostgresUrl, timeout_seconds: float) -> None:
        self.name = url.name
        self._pool = _Pool(url, timeout_seconds)
        self._begin_writes = beginning("READ COMMITTED", timeout_seconds)
        self._begin_reads = beginning("REPEATABLE READ READ ONLY", timeout_seconds)

    @classmethod
    async def open(cls, url: str, timeout_seconds: float) -> "PostgresDatabase":
        database = cls(PostgresUrl(url, timeout_seconds), timeout_seconds)
        try:
            connection = await database._pool.borrow()
        except StoreUnavailable as error:
            raise SetupError(f"cannot connect to {database.name}: {error}") from error
        database.local_address = connection.local_address
        database._pool.give_back(connection)
        return database

    @asynccontextmanager
    async def _transaction(self, begin: list[Statement]) -> AsyncIterator[Transaction]:
        connection = await self._pool.borrow()
        try:
            transaction = PostgresTransaction(connection, begin)
            yield transaction
            await transaction.commit()
        except Exception:
            if connection.in_transaction:
                with suppress(StoreUnavailable):  # Then it has hung up, which rolls back too.
                    await connection.run(_ROLLBACK)
            raise
        finally:
            self._pool.give_back(connection)

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction(self._begin_writes)

    def snapshot(self) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction(self._begin_reads)

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        statement = Statement(sql, (encode_row(params),))
        connection = await self._pool.borrow()
        try:
            return await connection.run_alone(statement)
        finally:
            self._pool.give_back(connection)

    async def end_abandoned(self, seconds: float) -> None:
        # No timeout of PostgreSQL's covers a client that stops half way through sending.
        await self.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE application_name = $1 AND usename = current_user AND datname = current_database()
                AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
                AND state_change < now() - make_interval(secs => $2)""",
            *(APPLICATION, seconds),
        )

    async def close(self) -> None:
        self._pool.close()
