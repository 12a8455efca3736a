"""The keys of trades that have been made, with what to tell their repeats."""

from collections.abc import Sequence

from msgspec.structs import astuple

from relica.store.database import Batch, Database, Transaction
from relica.store.deals import KeyRecord

WHOLE_GAME = ""
"""A scope. Any other is a player's id, followed by `FROM_CLIENT` if its client chose the key."""
FROM_CLIENT = "/client"

_READ = Batch(
    "owner text, name text",
    """SELECT scope, key, request, receipt, expires_ms FROM {batch}
    JOIN relica_keys ON scope = owner AND key = name""",
)
_FORGET_EXPIRED = Batch(
    "owner text, name text, now_ms bigint",
    """DELETE FROM relica_keys WHERE (scope, key) IN (SELECT scope, key FROM {batch}
        JOIN relica_keys ON scope = owner AND key = name AND expires_ms <= now_ms)""",
)
_REMEMBER = Batch(
    "scope text, key text, request text, receipt text, expires_ms bigint",
    "INSERT INTO relica_keys SELECT * FROM {batch}",
)


async def read_keys(
    database: Database, wanted: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], KeyRecord]:
    """By scope and key, expired or not."""
    async with database.snapshot() as reads:
        rows = await reads.fetch_batch(_READ, wanted)
    return {(row[0], row[1]): KeyRecord(*row) for row in rows}


async def remember(transaction: Transaction, records: Sequence[KeyRecord], now_ms: int) -> None:
    """A key that is taken fails the transaction."""
    rows = sorted(map(astuple, records), key=lambda row: row[:2])
    await transaction.execute_batch(_FORGET_EXPIRED, [(*row[:2], now_ms) for row in rows])
    await transaction.execute_batch(_REMEMBER, rows)


async def prune_keys(transaction: Transaction, now_ms: int, limit: int) -> int:
    forgotten = await transaction.fetch(
        f"""DELETE FROM relica_keys WHERE (scope, key) IN (SELECT scope, key FROM relica_keys
            WHERE expires_ms <= $1 LIMIT $2 {transaction.skip_locked}) RETURNING 1""",
        *(now_ms, limit),
    )
    return len(forgotten)
