"""Balances, kept as one row for each source of a player's holdings."""

from relica.store.database import Batch

ADD_TO_LEDGER = Batch(
    "source text, player text, name text, amount bigint",
    """INSERT INTO ledger (source, player_id, name, amount) SELECT * FROM {batch} WHERE true
    ON CONFLICT (source, player_id, name) DO UPDATE SET amount = ledger.amount + excluded.amount""",
)
"""No two of its rows may be alike but for the amount."""

FELL_IN_ROOM = "id > batch.room || ':' AND id < batch.room || ';' AND source = batch.room"
"""Finds a room's items by their primary key, which begins with the room's id and a colon."""
