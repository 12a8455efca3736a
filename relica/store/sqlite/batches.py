"""Batches on SQLite, many rows to a statement.

Each execution sets up scratch tables and gives up Python's lock, which a busy event loop is slow to
hand back. So one for each row would cost several times as much.
"""

import sqlite3
from collections.abc import Sequence
from itertools import chain
from typing import Any

from relica.store.database import Batch, Operation, Row

_SIZES = (128, 16, 4)  # Only a few, so that each stays compiled.
_OWN_ROWS = ("CONSTANT ROW", "VALUES CLAUSE", "(subquery-", "SUBQUERY", " batch")
# A sum past 64 bits comes out as a float, and only then is Python asked.
_ADD = Operation(
    "CASE WHEN typeof({0} + {1}) = 'integer' THEN {0} + {1} ELSE relica_add({0}, {1}) END"
)
_EXCEEDS = Operation(
    "CASE WHEN typeof({0}) = 'integer' AND typeof({1}) = 'integer' THEN {0} > {1}"
    " ELSE relica_exceeds({0}, {1}) END"
)


def _storable(value: Any) -> Any:
    """An integer too large for SQLite is kept as its digits."""
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def _exact_sum(one: int | str, other: int | str) -> Any:
    return _storable(int(one) + int(other))


def _exceeds(one: int | str, other: int | str) -> bool:
    return int(one) > int(other)


class Batches:
    """Runs batches on one connection, from its thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._spellings: dict[tuple[Batch, int], str | None] = {}
        connection.create_function("relica_add", 2, _exact_sum, deterministic=True)
        connection.create_function("relica_exceeds", 2, _exceeds, deterministic=True)

    def run(self, batch: Batch, rows: Sequence[Row]) -> list[Row]:
        found: list[Row] = []
        done = 0
        for size in (*_SIZES, 1):
            while len(rows) - done >= size and (sql := self._spelling(batch, size)):
                values = list(chain.from_iterable(rows[done : done + size]))
                try:
                    cursor = self._connection.execute(sql, values)
                except OverflowError:
                    if " numeric" not in batch.columns:
                        raise
                    cursor = self._connection.execute(sql, list(map(_storable, values)))
                found += cursor.fetchall()
                done += size
        return found

    def _spelling(self, batch: Batch, size: int) -> str | None:
        """None if SQLite would stop going from the batch to each table by key. Having no
        statistics, it can take an index of few values to be the shorter way."""
        if (batch, size) not in self._spellings:
            by_key = size == 1 or self._plan(batch, size) == self._plan(batch, 1)
            self._spellings[batch, size] = _spell(batch, size) if by_key else None
        return self._spellings[batch, size]

    def _plan(self, batch: Batch, size: int) -> list[str]:
        nulls = [None] * (size * len(batch.typed_columns()))
        steps = self._connection.execute(f"EXPLAIN QUERY PLAN {_spell(batch, size)}", nulls)
        return [
            step
            for *_, step in steps
            if step.startswith(("SEARCH", "SCAN")) and not any(word in step for word in _OWN_ROWS)
        ]


def _spell(batch: Batch, size: int) -> str:
    names = [name for name, _ in batch.typed_columns()]
    columns = ", ".join(f"column{n} AS {name}" for n, name in enumerate(names, 1))
    rows = (
        f"({', '.join(f'?{first + n}' for n in range(len(names)))})"
        for first in range(1, size * len(names) + 1, len(names))
    )
    table = f"(SELECT {columns} FROM (VALUES {', '.join(rows)})) AS batch"
    return batch.sql.format(batch=table, for_update="", skip_locked="", add=_ADD, exceeds=_EXCEEDS)
