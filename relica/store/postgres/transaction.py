"""A PostgreSQL transaction. What gives no rows waits, and goes out with the next that does."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg

from relica.store.database import Batch, Operation, Row, StatementTooSlow, Transaction
from relica.store.postgres.connection import Connection, Statement
from relica.store.postgres.values import BINARY, encode_columns, encode_row

APPLICATION = "relica"

_SCHEMA_LOCK = int.from_bytes(b"relica")
_LOCK_GAME_TABLES = Statement(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK + 1})")
_SHARE_GAME_TABLES = Statement(f"SELECT pg_advisory_xact_lock_shared({_SCHEMA_LOCK + 1})")
_MIGRATION_SECONDS = 3600  # One may rewrite a large table.
# Relica's statements reach rows by key, so one plan suits all parameters. A table that grows faster
# than its statistics would otherwise be scanned whole for each batch.
_BY_INDEX = {
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
}


def _set_locally(settings: dict[str, Any]) -> Statement:
    """Until the transaction ends, so nothing is left on a pooler's connection. None resets."""
    calls = (
        f"set_config('{name}', {'NULL' if value is None else repr(str(value))}, true)"
        for name, value in settings.items()
    )
    return Statement(f"SELECT {', '.join(calls)}")


_OUR_PLANNER = _set_locally(_BY_INDEX)
_USUAL_PLANNER = _set_locally(dict.fromkeys(_BY_INDEX))
_COMMIT = Statement("COMMIT")
_AFTER_PAYOUTS = _set_locally({**_BY_INDEX, "statement_timeout": None, "lock_timeout": None})


@lru_cache(maxsize=8)
def _before_payouts(seconds: float) -> Statement:
    """A wait for someone else's lock ends sooner, as an outage, for it is no fault of the game."""
    ms = max(round(seconds * 1000), 2)
    limits = {"statement_timeout": ms, "lock_timeout": ms // 2}
    return _set_locally(dict.fromkeys(_BY_INDEX) | limits)


def beginning(mode: str, timeout_seconds: float) -> list[Statement]:
    # The server ends a transaction whose client was cut off, which frees its locks.
    settings = {
        "idle_in_transaction_session_timeout": round(timeout_seconds * 1000),
        "application_name": APPLICATION,
    }
    return [Statement(f"BEGIN ISOLATION LEVEL {mode}"), _set_locally(settings | _BY_INDEX)]


class PostgresTransaction(Transaction):
    """The statements of one transaction, on the connection that it has been lent."""

    for_update = "FOR UPDATE"
    skip_locked = "FOR UPDATE SKIP LOCKED"

    def __init__(self, connection: Connection, begin: list[Statement]) -> None:
        self._connection = connection
        self._begin = begin
        self._unsent = begin.copy()

    async def _send(self, *statements: Statement) -> list[Row]:
        unsent, self._unsent = self._unsent, []
        unsent += statements
        return await self._connection.run(unsent)

    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        return await self._send(Statement(sql, (encode_row(params),), BINARY))

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        if rows:
            # Not kept, since another process's migration may change a game's tables at any time.
            theirs = Statement(sql, list(map(encode_row, rows)), keep=False)
            await self._send(_USUAL_PLANNER, theirs, _OUR_PLANNER)

    async def execute_payouts(self, sql: str, rows: Sequence[Row]) -> int:
        theirs = Statement(sql, list(map(encode_row, rows)), keep=False, is_payout=True)
        seconds = self._connection.timeout_seconds / 2
        try:
            await self._send(_before_payouts(seconds), theirs)
        except psycopg.errors.QueryCanceled:
            raise StatementTooSlow(sql, seconds) from None
        self._unsent.append(_AFTER_PAYOUTS)
        return self._connection.rows_touched

    async def execute_script(self, sql: str) -> None:
        await self._send(_USUAL_PLANNER)
        await self._connection.run_script(sql)
        if self._connection.in_transaction:
            self._unsent.append(_OUR_PLANNER)
        else:  # It had a COMMIT of its own.
            self._unsent += self._begin

    async def fetch_batch(self, batch: Batch, rows: Sequence[Row]) -> list[Row]:
        return await self._send(_over(batch, rows)) if rows else []

    async def execute_batch(self, batch: Batch, rows: Sequence[Row]) -> None:
        if rows:
            self._unsent.append(_over(batch, rows))

    async def table_names(self) -> list[str]:
        tables = await self.fetch(
            "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        )
        return [name for (name,) in tables]

    async def lock_schema(self) -> None:
        self._connection.timeout_seconds = _MIGRATION_SECONDS
        await self.fetch("SELECT pg_advisory_xact_lock($1)", _SCHEMA_LOCK)

    async def lock_game_tables(self, *, alone: bool) -> None:
        self._unsent.append(_LOCK_GAME_TABLES if alone else _SHARE_GAME_TABLES)

    async def commit(self) -> None:
        if self._connection.transaction_failed:  # PostgreSQL would roll back, and say nothing.
            raise psycopg.errors.InFailedSqlTransaction("a statement of this transaction failed")
        await self._send(_COMMIT)


def _over(batch: Batch, rows: Sequence[Row]) -> Statement:
    sql, kinds = _spell(batch)
    return Statement(sql, (encode_columns(kinds, rows),), BINARY)


@lru_cache(maxsize=512)
def _spell(batch: Batch) -> tuple[str, Sequence[str]]:
    names, kinds = zip(*batch.typed_columns(), strict=True)
    arrays = (f"${n}::{kind}[]" for n, kind in enumerate(kinds, 1))
    sql = batch.sql.format(
        batch=f"unnest({', '.join(arrays)}) AS batch({', '.join(names)})",
        for_update=PostgresTransaction.for_update,
        skip_locked=PostgresTransaction.skip_locked,
        add=Operation("{0} + {1}"),
        exceeds=Operation("{0} > {1}"),
    )
    return sql, kinds
