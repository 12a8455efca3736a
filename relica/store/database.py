"""The one interface that SQLite and PostgreSQL both implement.

SQL is written once, in what the two have in common, with `$1` placeholders. It reaches
the database as written.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from msgspec import json

Row = Any
"""A sequence of column values."""

TIMEOUT_SECONDS = 10.0


def json_text(value: object) -> str:
    return json.encode(value).decode()


class StoreUnavailable(Exception):
    """The database cannot be reached or written just now. A write may or may not have happened."""


class RolledBack(StoreUnavailable):
    """The database undid the transaction to let another through, so nothing was written."""


class StatementTooSlow(Exception):
    """A statement of a payout was stopped, since every room's commits were waiting for it."""

    def __init__(self, sql: str, seconds: float) -> None:
        super().__init__(
            f"a statement of payout.execute was stopped after {seconds:g} s, "
            f"half of db_timeout_seconds: {sql}"
        )


@dataclass(frozen=True)
class Batch:
    """A statement over many rows. `{batch}` in `sql` is a table `batch` of the given columns,
    `{for_update}` and `{skip_locked}` are the transaction's attributes of those names. Of two
    `numeric` values, `{add:a,b}` is the exact sum, and `{exceeds:a,b}` says if `a` is greater."""

    columns: str
    sql: str

    def typed_columns(self) -> list[list[str]]:
        return [column.split() for column in self.columns.split(",")]


@dataclass(frozen=True)
class Operation:
    """Spells `{name:a,b}` in a batch, from a template with `{0}` and `{1}`."""

    template: str

    def __format__(self, operands: str) -> str:
        return self.template.format(*operands.split(","))


class Transaction(ABC):
    """Statements that take effect together, or not at all.

    `fetch`, `execute` and batches are for Relica's own SQL. PostgreSQL plans those by index, and
    once for all parameters, so a value that selects a partial index belongs in the text.
    """

    for_update: str
    """Ends a SELECT that locks its rows. Empty where a transaction locks the whole database."""

    skip_locked: str
    """The same, passing over the rows that others have locked."""

    @abstractmethod
    async def fetch(self, sql: str, *params: Any) -> list[Row]: ...

    @abstractmethod
    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        """A game's statement, once for each row, under the database's own planner settings."""

    @abstractmethod
    async def execute_payouts(self, sql: str, rows: Sequence[Row]) -> int:
        """The same inside a commit, which is retried through any outage. So a statement that does
        not end, or that the database chokes on, must not pass for one.

        Gives how many rows its last run changed or found.
        """

    @abstractmethod
    async def execute_script(self, sql: str) -> None:
        """A migration: any number of statements, with no parameters."""

    @abstractmethod
    async def fetch_batch(self, batch: Batch, rows: Sequence[Row]) -> list[Row]: ...

    @abstractmethod
    async def execute_batch(self, batch: Batch, rows: Sequence[Row]) -> None:
        """Costs no round trip: it goes, in order, with the next statement of another kind or with
        the commit, and that is what raises its error."""

    @abstractmethod
    async def table_names(self) -> list[str]: ...

    @abstractmethod
    async def lock_schema(self) -> None:
        """Keep other processes from migrating until this transaction ends."""

    @abstractmethod
    async def lock_game_tables(self, *, alone: bool) -> None:
        """A trade's SQL may lock a game's rows in any order, so it runs alone. Effects share."""

    async def execute(self, sql: str, *params: Any) -> None:
        await self.fetch(sql, *params)


class Database(ABC):
    """An open store."""

    name: str
    """The file or address, with no password, for messages."""

    dialect: str

    exclusive: bool
    """Whether a server that has it open is sure to be the only one."""

    local_address: str | None = None
    """The IP address from which this machine reaches the database, if over a network."""

    @abstractmethod
    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        """Commits durably on a normal exit, and otherwise rolls back."""

    @abstractmethod
    def snapshot(self) -> AbstractAsyncContextManager[Transaction]:
        """Reads that all see one moment, and that hold up no writer."""

    @abstractmethod
    async def fetch(self, sql: str, *params: Any) -> list[Row]:
        """Run one statement in a transaction of its own, under the usual planner settings."""

    @abstractmethod
    async def close(self) -> None: ...

    async def end_abandoned(self, seconds: float) -> None:  # noqa: B027
        """Roll back every Relica transaction that has written, and then waited this long for its
        client. Only a database that processes share can have any."""

    async def execute(self, sql: str, *params: Any) -> None:
        await self.fetch(sql, *params)
