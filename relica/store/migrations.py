"""Versioned schema migrations, for Relica's tables and for each game's own."""

import sqlite3
from collections.abc import Iterator, Sequence

from relica.errors import SetupError
from relica.store.database import Database, Transaction

VERSIONS_TABLE = "relica_versions"


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            if statement.strip("; \n"):
                yield statement
            statement = ""
    if statement:
        yield statement


async def stored_version(transaction: Transaction, component: str) -> int:
    rows = await transaction.fetch(
        f"SELECT version FROM {VERSIONS_TABLE} WHERE component = $1", component
    )
    return rows[0][0] if rows else 0


def refuse_newer(database: Database, component: str, stored: int, known: int) -> None:
    if stored > known:
        raise SetupError(
            f"{database.name} has version {stored} of the tables of {component}, but this code "
            f"knows only up to {known}; upgrade to the release that wrote it"
        )


async def migrate(database: Database, component: str, steps: Sequence[str]) -> None:
    """Run the steps that have not run yet, all or none. Safe when two processes start at once."""
    async with database.transaction() as transaction:
        await transaction.lock_schema()
        await transaction.execute(
            f"CREATE TABLE IF NOT EXISTS {VERSIONS_TABLE}"
            " (component TEXT PRIMARY KEY, version BIGINT NOT NULL)"
        )
        done = await stored_version(transaction, component)
        refuse_newer(database, component, done, len(steps))
        for version, step in enumerate(steps[done:], done + 1):
            try:
                for statement in _statements(step):
                    await transaction.execute(statement)
            except Exception as error:
                raise SetupError(
                    f"migration {version} of {component} failed on {database.name}: {error}"
                ) from error
            await transaction.execute(
                f"INSERT INTO {VERSIONS_TABLE} VALUES ($1, $2)"
                " ON CONFLICT (component) DO UPDATE SET version = excluded.version",
                component,
                version,
            )


async def migrate_game(database: Database, game: str, steps: Sequence[str]) -> None:
    await migrate(database, f"game {game}", steps)
