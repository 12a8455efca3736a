"""Balances, kept as one row for each source of a player's holdings."""

from collections.abc import Sequence

from relica.store.database import Batch, Transaction

_ADD = Batch(
    "source text, player text, name text, amount bigint",
    """INSERT INTO ledger (source, player_id, name, amount) SELECT * FROM {batch} WHERE true
    ON CONFLICT (source, player_id, name) DO UPDATE SET amount = ledger.amount + excluded.amount""",
)

BALANCES_SQL = """SELECT name, CAST(SUM(amount) AS BIGINT) FROM ledger WHERE player_id = $1
    GROUP BY name"""


async def add_to_ledger(
    transaction: Transaction, rows: Sequence[tuple[str, str, str, int]]
) -> None:
    """Rows are (source, player, name, amount), with no two alike but for the amount."""
    await transaction.execute_batch(_ADD, rows)
