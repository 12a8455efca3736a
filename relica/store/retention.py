"""Forgets the history of finished rooms and old trades. What players hold does not change."""

from collections import Counter

from msgspec import json

from relica.store.database import Batch, Database, Transaction
from relica.store.recordings import prune_recordings

_PAGE = 200

_FOLD = Batch(
    "player text, name text, amount bigint, opening bigint",
    """INSERT INTO ledger (source, player_id, name, amount, opening)
    SELECT '', player, name, amount, opening FROM {batch} WHERE true
    ON CONFLICT (source, player_id, name) DO UPDATE
    SET amount = ledger.amount + excluded.amount, opening = ledger.opening + excluded.opening""",
)
_DELETE_ROOMS = Batch(
    "room text", "DELETE FROM rooms WHERE id IN (SELECT room FROM {batch}) RETURNING id"
)
_DELETE_EARNINGS = Batch(
    "room text",
    """DELETE FROM ledger WHERE source IN (SELECT room FROM {batch})
    RETURNING player_id, name, amount""",
)
_FORGET_ROOMS = [
    Batch("room text", sql + " IN (SELECT room FROM {batch})")
    for sql in (
        "DELETE FROM checkpoints WHERE room_id",
        "DELETE FROM journal WHERE room_id",
        "DELETE FROM items WHERE spent_in IS NOT NULL AND source",
        "UPDATE items SET source = '' WHERE source",
    )
]
_FORGET_SPENT_ITEMS = [
    Batch("item text", sql + " AND id IN (SELECT item FROM {batch})")
    for sql in (
        "DELETE FROM items WHERE spent_in IS NOT NULL AND source = ''",
        "UPDATE items SET spent_in = 0 WHERE spent_in IS NOT NULL",
    )
]


async def prune(database: Database, before_ms: int) -> None:
    """Each page is its own transaction, so commits are never held up for long."""
    for prune_page in (_prune_rooms, _prune_trades, prune_recordings):
        while True:
            async with database.transaction() as transaction:
                if await prune_page(transaction, before_ms) < _PAGE:
                    break


async def _prune_rooms(transaction: Transaction, before_ms: int) -> int:
    old = await transaction.fetch(
        "SELECT id FROM rooms WHERE ended_ms < $1 LIMIT $2", before_ms, _PAGE
    )
    # Only what this transaction deletes is folded, in case another process prunes too.
    rooms = await transaction.fetch_batch(_DELETE_ROOMS, old)
    earned: Counter[tuple[str, str]] = Counter()
    for player, name, amount in await transaction.fetch_batch(_DELETE_EARNINGS, rooms):
        earned[player, name] += amount
    await transaction.execute_batch(_FOLD, [(*key, n, n) for key, n in sorted(earned.items())])
    for statement in _FORGET_ROOMS:
        await transaction.execute_batch(statement, rooms)
    return len(rooms)


async def _prune_trades(transaction: Transaction, before_ms: int) -> int:
    trades = await transaction.fetch(
        """DELETE FROM trades WHERE (player_id, revision) IN (
            SELECT player_id, revision FROM trades WHERE made_ms < $1 LIMIT $2)
        RETURNING player_id, balances, spent_items""",
        before_ms,
        _PAGE,
    )
    traded: Counter[tuple[str, str]] = Counter()
    for player, balances, _ in trades:
        traded.update({(player, name): n for name, n in json.decode(balances).items()})
    await transaction.execute_batch(_FOLD, [(*key, 0, n) for key, n in sorted(traded.items())])
    spent = [(item,) for _, _, items in trades for item in json.decode(items)]
    for statement in _FORGET_SPENT_ITEMS:
        await transaction.execute_batch(statement, spent)
    return len(trades)
