"""Balances, kept as one row for each source of a player's holdings."""

from collections.abc import Sequence

from relica.store.database import Batch, Transaction

_ADD = Batch(
    "source text, player text, name text, amount bigint",
    """INSERT INTO ledger (source, player_id, name, amount) SELECT * FROM {batch} WHERE true
    ON CONFLICT (source, player_id, name) DO UPDATE SET amount = ledger.amount + excluded.amount""",
)

FELL_IN_ROOM = "id > batch.room || ':' AND id < batch.room || ';' AND source = batch.room"
"""Finds a room's items by their primary key, which begins with the room's id and a colon."""


async def add_to_ledger(
    transaction: Transaction, rows: Sequence[tuple[str, str, str, int]]
) -> None:
    """Rows are (source, player, name, amount), with no two alike but for the amount."""
    await transaction.execute_batch(_ADD, rows)
