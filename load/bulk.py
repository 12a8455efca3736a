"""Filling tables by the million: rows first, and their indexes afterwards."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, closing
from typing import Any, NamedTuple

from psycopg import AsyncConnection

from load.swarm import each

Rows = list[tuple[Any, ...]]
Lot = Mapping["Table", Any]
"""What `spell` has made of some rows of each table."""
Write = Callable[[Lot], Awaitable[None]]

_INDEXES = """
SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
    format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
        conrelid::regclass, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE conrelid = %(table)s::regclass AND contype IN ('p', 'u')
UNION ALL
SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
FROM pg_index WHERE indrelid = %(table)s::regclass
    AND NOT EXISTS (SELECT 1 FROM pg_constraint WHERE conindid = indexrelid)"""
_TABLES_INDEXED_AT_ONCE = 2


class Table(NamedTuple):
    """The columns that are given. Only the last may hold bytes, and none a tab or a newline."""

    name: str
    columns: str


def spell(dialect: str, rows: Rows) -> Rows | bytes:
    """As `Write` takes them. It is apart from the writing, so that other processes can do it."""
    if dialect == "sqlite" or not rows:
        return rows
    if isinstance(rows[0][-1], bytes):
        rows = [(*row[:-1], "\\x" + row[-1].hex()) for row in rows]
    line = "\t".join(["%s"] * len(rows[0])) + "\n"
    return "".join(map(line.__mod__, rows)).encode().replace(b"\\", b"\\\\")


def filling(
    dialect: str, location: str, tables: Sequence[Table], on_indexing: Callable[[], None]
) -> AbstractAsyncContextManager[Write]:
    fill = _filling_sqlite if dialect == "sqlite" else _filling_postgresql
    return fill(location, tables, on_indexing)


@asynccontextmanager
async def _filling_sqlite(
    path: str, tables: Sequence[Table], on_indexing: Callable[[], None]
) -> AsyncIterator[Write]:
    async def write(lot: Lot) -> None:
        for table, rows in lot.items():
            marks = ", ".join("?" * len(table.columns.split(",")))
            sqlite.executemany(f"INSERT INTO {table.name} ({table.columns}) VALUES ({marks})", rows)

    with closing(sqlite3.connect(path, isolation_level=None)) as sqlite:
        sqlite.executescript("PRAGMA cache_size = -4000000; PRAGMA threads = 2; BEGIN")
        listed = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ?"
        indexes = [row for t in tables for row in sqlite.execute(listed, [t.name]) if row[1]]
        for name, _ in indexes:
            sqlite.execute(f"DROP INDEX {name}")
        yield write
        on_indexing()
        for _, definition in indexes:
            sqlite.execute(definition)
        sqlite.execute("COMMIT")
        sqlite.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@asynccontextmanager
async def _filling_postgresql(
    url: str, tables: Sequence[Table], on_indexing: Callable[[], None]
) -> AsyncIterator[Write]:
    """Each table has a connection, and one transaction on it."""

    async def write(lot: Lot) -> None:
        await asyncio.gather(*(copies[table].write(text) for table, text in lot.items() if text))

    async def finish(table: Table) -> None:
        for sql in (*rebuilding[table], f"ANALYZE {table.name}", "COMMIT"):
            await connections[table].execute(sql)

    connections, copies, rebuilding = {}, {}, {}
    async with AsyncExitStack() as connected:
        async with AsyncExitStack() as copying:
            for table in tables:
                connection = connections[table] = await AsyncConnection.connect(url)
                connected.push_async_callback(connection.close)
                rebuilding[table], copy = await _make_ready(connection, table)
                copies[table] = await copying.enter_async_context(connection.cursor().copy(copy))
            yield write
        on_indexing()
        await each(tables, finish, _TABLES_INDEXED_AT_ONCE)


async def _make_ready(connection: AsyncConnection[Any], table: Table) -> tuple[list[str], str]:
    """Drops the table's indexes. Gives the statements that make them again, and its COPY."""
    await connection.execute("SET maintenance_work_mem = '1GB'")
    indexes = await (await connection.execute(_INDEXES, {"table": table.name})).fetchall()
    for drop, _ in indexes:
        await connection.execute(drop)
    copy = f"COPY {table.name} ({table.columns}) FROM STDIN"
    if not await (await connection.execute(f"SELECT 1 FROM {table.name} LIMIT 1")).fetchall():
        await connection.execute(f"TRUNCATE {table.name}")
        copy += " (FREEZE)"  # Or a vacuum would have to write every page once more.
    return [create for _, create in indexes], copy
