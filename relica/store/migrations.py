"""Versioned schema migrations, for Relica's tables and for each game's own."""

import hashlib
import re
from collections.abc import Sequence
from textwrap import shorten

from relica.errors import SetupError
from relica.store.database import Database, Transaction

VERSIONS_TABLE = "relica_versions"
CHECKSUMS_TABLE = "relica_migrations"

OWN_TABLES = {
    VERSIONS_TABLE: "component TEXT PRIMARY KEY, version BIGINT NOT NULL",
    CHECKSUMS_TABLE: "game TEXT NOT NULL, step BIGINT NOT NULL, checksum TEXT NOT NULL,"
    " sql TEXT NOT NULL, PRIMARY KEY (game, step)",
}

# Databases hold checksums made with this, so it never changes. What runs is the text as written.
_TOKENS = re.compile(
    r"""(?P<comment> --[^\n]* | /\*.*?\*/ )
    | (?P<body> (?P<tag>\$(?:[^\W\d]\w*)?\$) .*? (?P=tag) )
    | [eE]'(?:\\.|[^'\\])*' | (?:'[^']*')+ | (?:"[^"]*")+ | \w+ | \S""",
    re.DOTALL | re.VERBOSE,
)
_BYTE_ORDER_MARK = "\ufeff"


def checksum(step: str) -> str:
    """The same whatever the layout, line endings and comments."""
    text = step.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")
    tokens = (
        " ".join(token[0].split()) if token["body"] else token[0]
        for token in _TOKENS.finditer(text)
        if not token["comment"]
    )
    return hashlib.sha256(" ".join(tokens).rstrip("; ").encode()).hexdigest()


async def stored_version(transaction: Transaction, component: str) -> int:
    rows = await transaction.fetch(
        f"SELECT version FROM {VERSIONS_TABLE} WHERE component = $1", component
    )
    return rows[0][0] if rows else 0


def game_component(game: str) -> str:
    return f"game {game}"


def refuse_newer(database: Database, component: str, stored: int, known: int) -> None:
    if stored > known:
        raise SetupError(
            f"{database.name} has version {stored} of the tables of {component}, but this code "
            f"knows only up to {known}; upgrade to the release that wrote it"
        )


async def migrate(database: Database, component: str, steps: Sequence[str]) -> None:
    """Run the steps that have not run yet, all or none. Safe when two processes start at once."""
    async with database.transaction() as transaction:
        await _begin(transaction)
        done = await stored_version(transaction, component)
        refuse_newer(database, component, done, len(steps))
        await _run(database, transaction, component, steps, done)


async def migrate_game(database: Database, game: str, steps: Sequence[str]) -> None:
    """The same for a game, whose database may be ahead of it after a release is rolled back."""
    component = game_component(game)
    async with database.transaction() as transaction:
        await _begin(transaction)
        recorded = await _refuse_edited(database, transaction, game, steps)
        done = await stored_version(transaction, component)
        await _run(database, transaction, component, steps, done)
        # Steps that ran before checksums were kept are taken to be as they are now.
        await transaction.execute_many(
            f"INSERT INTO {CHECKSUMS_TABLE} VALUES ($1, $2, $3, $4)",
            [
                (game, number, checksum(step), step)
                for number, step in enumerate(steps, 1)
                if number not in recorded
            ],
        )


async def check_game_migrations(database: Database, game: str, steps: Sequence[str]) -> list[str]:
    """The steps that have not run yet. Only reads. Raises SetupError if one that ran is edited."""
    async with database.snapshot() as reads:
        if CHECKSUMS_TABLE in await reads.table_names():
            await _refuse_edited(database, reads, game, steps)
        return list(steps[await stored_version(reads, game_component(game)) :])


async def _begin(transaction: Transaction) -> None:
    await transaction.lock_schema()
    # A role that may use the tables but not create any is refused even IF NOT EXISTS.
    for table in sorted(OWN_TABLES.keys() - await transaction.table_names()):
        await transaction.execute(f"CREATE TABLE {table} ({OWN_TABLES[table]})")


async def _refuse_edited(
    database: Database, reads: Transaction, game: str, steps: Sequence[str]
) -> set[int]:
    """Gives the numbers of the steps that have a checksum."""
    recorded = await reads.fetch(
        f"SELECT step, checksum, sql FROM {CHECKSUMS_TABLE} WHERE game = $1 ORDER BY step", game
    )
    for number, expected, sql in recorded:
        if number <= len(steps) and checksum(steps[number - 1]) != expected:
            raise SetupError(
                f"migration {number} of game {game} has changed since it ran on {database.name} as "
                f"{shorten(sql, 120)!r}; put it back (the table {CHECKSUMS_TABLE} has its text), "
                "and append the change as a new step"
            )
    return {number for number, _, _ in recorded}


async def _run(
    database: Database, transaction: Transaction, component: str, steps: Sequence[str], done: int
) -> None:
    # Written even when nothing is to run, so that a server which cannot write does not start.
    record = (
        f"INSERT INTO {VERSIONS_TABLE} VALUES ($1, $2)"
        " ON CONFLICT (component) DO UPDATE SET version = excluded.version"
    )
    if steps:
        await transaction.execute(record, component, done)
    for version, step in enumerate(steps[done:], done + 1):
        try:
            await transaction.execute_script(step.removeprefix(_BYTE_ORDER_MARK))
        except Exception as error:
            raise SetupError(
                f"migration {version} of {component} failed on {database.name}: {error}"
            ) from error
        await transaction.execute(record, component, version)
