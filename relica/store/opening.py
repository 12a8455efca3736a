"""From the value of `--db` to an open database."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from relica.errors import SetupError
from relica.store.database import TIMEOUT_SECONDS, Database, StoreUnavailable
from relica.store.migrations import VERSIONS_TABLE, migrate, refuse_newer, stored_version
from relica.store.sqlite import SqliteDatabase
from relica.store.tables import relica_steps

_NOT_PERMITTED = ("42501", "3F000")  # The second: no schema is open to the role.
# Taken for a file's name, these would put the game's data, and a password, in the wrong place.
_MEANT_FOR_A_SERVER = re.compile(
    r"^\s*postgres(ql)?:|(^|[\s;])(host|hostaddr|dbname|user|password|service)\s*=", re.IGNORECASE
)


@asynccontextmanager
async def _opening(location: str, timeout_seconds: float, create: bool) -> AsyncIterator[Database]:
    database: Database
    scheme, is_url, _ = location.strip().partition("://")
    if not location.strip():
        raise SetupError("the database setting is empty; give a file or a postgresql:// URL")
    if not is_url and _MEANT_FOR_A_SERVER.search(location):
        raise SetupError("write the database setting as postgresql://user:password@host/name")
    if not is_url:
        database = SqliteDatabase.open(location, timeout_seconds, create=create)
    elif scheme in ("postgresql", "postgres"):
        from relica.store.postgres import PostgresDatabase  # A server on SQLite never loads libpq.

        database = await PostgresDatabase.open(location.strip(), timeout_seconds)
    else:
        raise SetupError(f"{scheme}:// is not supported; give a file or a postgresql:// URL")
    try:
        yield database
    except BaseException as error:
        await database.close()
        cause = error.__cause__ if isinstance(error, SetupError) else error
        if getattr(cause, "sqlstate", None) in _NOT_PERMITTED:
            raise SetupError(
                f"cannot use {database.name}: {cause}; connect as a role that owns Relica's "
                "tables and may create tables in their schema"
            ) from error
        if isinstance(error, StoreUnavailable):
            raise SetupError(f"cannot use {database.name}: {error}") from error
        raise


async def open_database(
    location: str, timeout_seconds: float = TIMEOUT_SECONDS, *, create: bool = True
) -> Database:
    """Open for serving: create or migrate the tables, and keep other servers off a file."""
    async with _opening(location, timeout_seconds, create) as database:
        if isinstance(database, SqliteDatabase):
            async with database.snapshot() as reads:
                tables = await reads.table_names()
            if tables and VERSIONS_TABLE not in tables:
                raise SetupError(f"{location} is not a Relica database: it has other tables")
            await database.claim()
        elif (await database.fetch("SHOW transaction_read_only"))[0][0] == "on":
            raise SetupError(
                f"{database.name} is a standby or is read-only; give the primary's address, or "
                "list every host and add target_session_attrs=read-write"
            )
        await migrate(database, "relica", relica_steps(database.dialect))
        return database


async def inspect_database(location: str, *, older_too: bool = False) -> Database:
    """Open for reading, beside a live server if there is one. Creates and migrates nothing."""
    async with _opening(location, 10 * TIMEOUT_SECONDS, create=False) as database:
        async with database.snapshot() as reads:
            if VERSIONS_TABLE not in await reads.table_names():
                raise SetupError(f"{database.name} is not a Relica database")
            stored = await stored_version(reads, "relica")
        known = len(relica_steps(database.dialect))
        refuse_newer(database, "relica", stored, known)
        if stored < known and not older_too:
            raise SetupError(f"{database.name} needs migrating; start this release's server on it")
        return database
