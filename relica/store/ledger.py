"""Balances, kept as one row for each source of a player's holdings.

An amount is an exact integer of any size, which each database gives in its own way: read one with
`int`, and do sums in Python or with a batch's `{add:a,b}`.
"""

from collections.abc import Iterable

from relica.store.database import Batch, Row

ADD_TO_LEDGER = Batch(
    "source text, player text, name text, amount numeric",
    """INSERT INTO ledger (source, player_id, name, amount) SELECT * FROM {batch} WHERE true
    ON CONFLICT (source, player_id, name)
    DO UPDATE SET amount = {add:ledger.amount,excluded.amount}""",
)
"""No two of its rows may be alike but for the amount."""

FROM_ROOM = "id > batch.room || ':' AND id < batch.room || ';' AND source = batch.room"
"""Finds a room's items, messages or jobs by their ids, which begin with the room's and a colon."""


def totals(amounts: Iterable[Row]) -> dict[str, int]:
    """Adds up rows of a name and an amount."""
    sums: dict[str, int] = {}
    for name, amount in amounts:
        sums[name] = sums.get(name, 0) + int(amount)
    return sums
