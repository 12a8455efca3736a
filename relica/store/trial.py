"""Trying a release's SQL with nothing written to the database that it is meant for."""

import re
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

from relica.store.commits import require_players
from relica.store.database import Database, StoreUnavailable
from relica.store.migrations import check_game_migrations, migrate, migrate_game
from relica.store.sqlite import SqliteDatabase
from relica.store.tables import relica_steps

Statement = tuple[str, tuple[Any, ...]]

_HAS_NO_PLAN = re.compile(
    r"\s*(alter|analyze|call|create|do|drop|lock|notify|refresh|set|truncate)\b", re.IGNORECASE
)
_NOT_PERMITTED = "42501"


class SqlTrial:
    """SQLite runs everything on a private copy. PostgreSQL only plans it, and counts that apart."""

    def __init__(self, database: Database, *, is_copy: bool) -> None:
        self.database = database
        """What to read the rooms from."""
        self.is_copy = is_copy
        self.statements_run = self.statements_planned = self.statements_untried = 0
        self.migrations_run = self.migrations_untried = 0
        self._unmigrated: set[str] = set()

    async def migrate(self, game: str, steps: Sequence[str]) -> None:
        """Raises SetupError if a step has been edited, or fails."""
        self._unmigrated.add(game)
        pending = await check_game_migrations(self.database, game, steps)
        if pending and not self.is_copy:
            self.migrations_untried += len(pending)
            return
        if pending:
            await migrate_game(self.database, game, steps)
            self.migrations_run += len(pending)
        self._unmigrated.remove(game)

    async def pay(
        self,
        game: str,
        outsiders: Collection[str],
        statements: Sequence[Statement],
    ) -> None:
        """Raises what a commit would, as far as that can be known."""
        if outsiders:
            async with self.database.snapshot() as reads:
                await require_players(reads, outsiders)
        alike = [
            (sql, [params for _, params in group])
            for sql, group in groupby(statements, itemgetter(0))
        ]
        if not self.is_copy:
            for sql, rows in alike:
                await self._plan(game, sql, rows)
            return
        if game in self._unmigrated:
            self.statements_untried += len(statements)
            alike = []
        async with self.database.transaction() as writes:
            for sql, rows in alike:
                self.statements_run += len(rows)
                await writes.execute_payouts(sql, rows)

    async def _plan(self, game: str, sql: str, rows: list[tuple[Any, ...]]) -> None:
        if _HAS_NO_PLAN.match(sql):
            self.statements_untried += len(rows)
            return
        try:
            async with self.database.snapshot() as reads:
                await reads.execute_many(f"EXPLAIN (COSTS OFF) {sql}", rows)
        except StoreUnavailable:
            raise
        except Exception as error:
            # It may need a table that is still to be made, or a right that only the server has.
            if game in self._unmigrated or getattr(error, "sqlstate", None) == _NOT_PERMITTED:
                self.statements_untried += len(rows)
                return
            self.statements_planned += len(rows)
            raise
        self.statements_planned += len(rows)


@asynccontextmanager
async def trying_sql(database: Database) -> AsyncIterator[SqlTrial]:
    if not isinstance(database, SqliteDatabase):
        yield SqlTrial(database, is_copy=False)
        return
    copy = await database.private_copy()
    try:
        await migrate(copy, "relica", relica_steps(copy.dialect))
        yield SqlTrial(copy, is_copy=True)
    finally:
        await copy.close()
