"""Moves everything from a SQLite file to PostgreSQL."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

from relica.errors import SetupError
from relica.store.database import Database, StoreUnavailable, Transaction
from relica.store.migrations import (
    OWN_TABLES,
    game_component,
    migrate_game,
    refuse_newer,
    stored_version,
)
from relica.store.opening import open_database

_PAGE = 2000


async def copy_database(
    file: str, url: str, migrations: Mapping[str, Sequence[str]]
) -> dict[str, int]:
    """Gives the number of rows copied for each table."""
    if "://" in file or "://" not in url:
        raise SetupError("copy takes a SQLite file as --db and a postgresql:// URL as --to")
    # As a server does: one still playing on the file would pay what the copy lacks.
    source = await open_database(file, create=False)
    try:
        return await _copy(source, url, migrations)
    except StoreUnavailable as error:
        raise SetupError(f"cannot use the database: {error}") from error
    finally:
        await source.close()


async def _copy(
    source: Database, url: str, migrations: Mapping[str, Sequence[str]]
) -> dict[str, int]:
    async with source.snapshot() as reads:
        # The rows of a later step would have nowhere to go, or the step would run on them again.
        for game, steps in migrations.items():
            component = game_component(game)
            refuse_newer(source, component, await stored_version(reads, component), len(steps))
    target = await open_database(url, timeout_seconds=600)
    try:
        async with target.snapshot() as reads:
            already_there = set(await reads.table_names())
        for database in (source, target):
            for game, steps in migrations.items():
                await migrate_game(database, game, steps)
        async with source.snapshot() as reads, target.transaction() as writes:
            tables = [name for name in await reads.table_names() if name not in OWN_TABLES]
            if missing := {name.lower() for name in tables} - set(await writes.table_names()):
                raise SetupError(
                    f"no game here makes the table {min(missing)}; name your MODULE:SERVER"
                )
            # Rows that a migration has just put in are in the source too, perhaps changed since.
            for table in reversed(tables):
                if table.lower() not in already_there:
                    await writes.execute(f"DELETE FROM {_quoted(table)}")
            copied = {table: await _copy_table(reads, writes, table) for table in tables}
            await writes.execute("UPDATE processes SET gone = 1")
        return copied
    finally:
        await target.close()


def _quoted(name: str) -> str:
    """A name such as `user` needs quotes. PostgreSQL has made the others small, as here."""
    return '"' + name.lower().replace('"', '""') + '"'


async def _copy_table(reads: Transaction, writes: Transaction, table: str) -> int:
    into = _quoted(table)
    if await writes.fetch(f"SELECT 1 FROM {into} LIMIT 1"):
        raise SetupError(f"the target's table {table} is not empty; copy into a new database")
    columns = await reads.fetch("SELECT name, pk, type FROM pragma_table_info($1)", table)
    names = [_quoted(name) for name, _, _ in columns]
    key = [_quoted(name) for name, place, _ in sorted(columns, key=itemgetter(1)) if place]
    order = ", ".join(key) or "rowid"
    # SQLite keeps a BOOLEAN as 0 or 1.
    values = [
        f"${n}::int::bool" if kind.upper().startswith("BOOL") else f"${n}"
        for n, (_, _, kind) in enumerate(columns, 1)
    ]
    insert = f"INSERT INTO {into} ({', '.join(names)}) VALUES ({', '.join(values)})"
    select = f"SELECT {', '.join(names)}, {order} FROM {into} {{}} ORDER BY {order} LIMIT {_PAGE}"
    after = f"WHERE ({order}) > ({', '.join(f'${n + 1}' for n in range(len(key) or 1))})"

    copied, rows = 0, await reads.fetch(select.format(""))
    while rows:
        try:
            await writes.execute_many(insert, [row[: len(names)] for row in rows])
        except StoreUnavailable:
            raise
        except Exception as error:
            raise SetupError(f"PostgreSQL refuses a row of {table}: {error}") from error
        copied += len(rows)
        rows = await reads.fetch(select.format(after), *rows[-1][len(names) :])
    return copied
