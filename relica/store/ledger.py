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

ID_LENGTH = 12  # 71 bits, so ids are never reused and cannot be guessed.
"""A private room's id is twice as long. What it gives is named after the first half, since an
item may reach strangers, and the whole id lets them in."""


def named_after(room: str) -> str:
    """SQL: whether the id of an item, a message or a job is one that this room would give."""
    prefix = f"substr({room}, 1, {ID_LENGTH})"
    return f"id > {prefix} || ':' AND id < {prefix} || ';'"


FROM_ROOM = f"{named_after('batch.room')} AND source = batch.room"


def totals(amounts: Iterable[Row]) -> dict[str, int]:
    """Adds up rows of a name and an amount."""
    sums: dict[str, int] = {}
    for name, amount in amounts:
        sums[name] = sums.get(name, 0) + int(amount)
    return sums
