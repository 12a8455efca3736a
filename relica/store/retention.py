"""Forgets old history: of rooms, finished or running, trades and errands. No holding changes."""

from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import json

from relica.store.database import Batch, Database, Transaction
from relica.store.keys import prune_keys
from relica.store.ledger import FROM_ROOM
from relica.store.recordings import prune_recordings
from relica.store.scores import UNENDED, fold_scores

_PAGE = 200

_FOLD = Batch(
    "player text, name text, amount numeric, opening numeric",
    """INSERT INTO ledger (source, player_id, name, amount, opening)
    SELECT '', player, name, amount, opening FROM {batch} WHERE true
    ON CONFLICT (source, player_id, name) DO UPDATE
    SET amount = {add:ledger.amount,excluded.amount},
        opening = {add:ledger.opening,excluded.opening}""",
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
    Batch("room text", f"DELETE FROM {table} WHERE room_id IN (SELECT room FROM {{batch}})")
    for table in ("relica_saves", "journal", "relica_faults")
]
_ERRANDS = ("relica_messages", "relica_jobs")
_MADE_UP_TO = f"id IN (SELECT id FROM {{batch}} JOIN TABLE ON {FROM_ROOM} AND seq <= last_seq)"
_FORGET_MAKERS = [
    Batch("room text, last_seq bigint", f"{sql} {_MADE_UP_TO}".replace("TABLE", table))
    for table, sql in (
        ("items", "DELETE FROM TABLE WHERE spent_in = 0 AND"),
        *((table, "UPDATE TABLE SET source = '' WHERE") for table in ("items", *_ERRANDS)),
    )
]
_OPENINGS = Batch(
    "room text",
    "SELECT source, player_id, name, opening FROM {batch} JOIN ledger ON source = batch.room",
)
_LATER_PAYMENTS = Batch(
    "room text, number bigint",
    """SELECT room_id, paid FROM {batch}
    JOIN journal ON room_id = batch.room AND commit_number > batch.number WHERE paid IS NOT NULL""",
)
_TAKE_FROM_ROOMS = Batch(
    "room text, player text, balance text, less numeric",
    """UPDATE ledger SET amount = {add:amount,less}, opening = {add:opening,less} FROM {batch}
    WHERE source = batch.room AND player_id = batch.player AND name = batch.balance""",
)
_FORGET_STRETCHES = [
    Batch("room text, number bigint", sql)
    for sql in (
        "DELETE FROM ledger WHERE amount = 0 AND source IN (SELECT room FROM {batch})",
        """DELETE FROM journal WHERE (room_id, commit_number) IN (SELECT room_id, commit_number
            FROM {batch} JOIN journal ON room_id = batch.room AND commit_number < batch.number)""",
        """UPDATE journal SET ended_ms = NULL, paid = NULL FROM {batch}
        WHERE room_id = batch.room AND commit_number = batch.number AND position = 0""",
    )
]
_FORGET_SPENT_ITEMS = [
    Batch("item text", sql + " AND id IN (SELECT item FROM {batch})")
    for sql in (
        "DELETE FROM items WHERE spent_in IS NOT NULL AND source = ''",
        "UPDATE items SET spent_in = 0 WHERE spent_in IS NOT NULL",
    )
]
_FORGET_TRADES = Batch(
    "player text, last bigint",
    """DELETE FROM trades WHERE (player_id, revision) IN (SELECT player_id, revision
        FROM {batch} JOIN trades ON player_id = player AND revision <= last)
    RETURNING player_id, revision, balances, spent_items, details""",
)
_FORGET_GAINS = Batch(
    "item text, player text, revision bigint",
    """UPDATE items SET gained_in = 0 FROM {batch}
    WHERE id = item AND player_id = player AND gained_in = revision""",
)


async def prune(database: Database, before_ms: int) -> None:
    """Each page is its own transaction, so commits are never held up for long."""
    for prune_page in (_prune_rooms, _prune_stretches, _prune_trades, prune_recordings):
        await _by_pages(database, prune_page, before_ms)
    for table in _ERRANDS:
        await _by_pages(database, partial(_prune_errands, table), before_ms)


async def prune_expired_keys(database: Database, now_ms: int) -> None:
    await _by_pages(database, partial(prune_keys, limit=_PAGE), now_ms)


async def _by_pages(
    database: Database, prune_page: Callable[[Transaction, int], Awaitable[int]], before_ms: int
) -> None:
    while True:
        async with database.transaction() as transaction:
            if await prune_page(transaction, before_ms) < _PAGE:
                return


async def _prune_errands(table: str, transaction: Transaction, before_ms: int) -> int:
    old = f"SELECT id FROM {table} WHERE source = '' AND ended_ms < $1 LIMIT $2"
    sql = f"DELETE FROM {table} WHERE id IN ({old}) RETURNING 1"
    return len(await transaction.fetch(sql, before_ms, _PAGE))


async def _prune_rooms(transaction: Transaction, before_ms: int) -> int:
    old = await transaction.fetch(
        "SELECT id FROM rooms WHERE ended_ms < $1 LIMIT $2", before_ms, _PAGE
    )
    # Only what this transaction deletes is folded, in case another process prunes too.
    rooms = await transaction.fetch_batch(_DELETE_ROOMS, old)
    earned: Counter[tuple[str, str]] = Counter()
    for player, name, amount in await transaction.fetch_batch(_DELETE_EARNINGS, rooms):
        earned[player, name] += int(amount)
    await transaction.execute_batch(_FOLD, [(*key, n, n) for key, n in sorted(earned.items())])
    await fold_scores(transaction, [(room_id, UNENDED, 2**62) for (room_id,) in rooms])
    for statement in _FORGET_ROOMS:
        await transaction.execute_batch(statement, rooms)
    for statement in _FORGET_MAKERS:
        await transaction.execute_batch(statement, [(room_id, 2**62) for (room_id,) in rooms])
    return len(rooms)


async def _prune_stretches(transaction: Transaction, before_ms: int) -> int:
    """A room's history then begins at a later start. A paused room keeps all of its own."""
    # The room's row is locked too, so that no commit of its own ends a stretch meanwhile.
    starts = await transaction.fetch(
        f"""SELECT room_id, journal.commit_number, detail FROM journal JOIN rooms ON id = room_id
        WHERE journal.ended_ms < $1 AND status <> 'paused'
        ORDER BY journal.ended_ms LIMIT $2 {transaction.skip_locked}""",
        before_ms,
        _PAGE,
    )
    latest = {room_id: (number, detail) for room_id, number, detail in sorted(map(tuple, starts))}
    cuts = [(room_id, number) for room_id, (number, _) in latest.items()]
    openings = await transaction.fetch_batch(_OPENINGS, [(room_id,) for room_id in latest])
    old = Counter({(room_id, player, name): int(n) for room_id, player, name, n in openings})
    for room_id, paid in await transaction.fetch_batch(_LATER_PAYMENTS, cuts):
        old.subtract({(room_id, player, name): n for player, name, n in json.decode(paid)})
    taken = [(*key, n) for key, n in sorted(old.items()) if n]
    earned: Counter[tuple[str, str]] = Counter()
    for _, player, name, amount in taken:
        earned[player, name] += amount
    await transaction.execute_batch(_TAKE_FROM_ROOMS, [(*key, -n) for *key, n in taken])
    await transaction.execute_batch(_FOLD, [(*key, n, n) for key, n in sorted(earned.items())])
    for statement in _FORGET_STRETCHES:
        await transaction.execute_batch(statement, cuts)
    last_seqs = [(room_id, json.decode(detail)["seq"]) for room_id, (_, detail) in latest.items()]
    await fold_scores(transaction, [(room_id, UNENDED + 1, seq) for room_id, seq in last_seqs])
    for statement in _FORGET_MAKERS:
        await transaction.execute_batch(statement, last_seqs)
    return len(starts)


async def _prune_trades(transaction: Transaction, before_ms: int) -> int:
    """A player's oldest go first. Those from a paused room stay, to say what it stands to lose."""
    old = await transaction.fetch(
        """SELECT player_id, revision FROM trades WHERE made_ms < $1 AND NOT EXISTS (
            SELECT 1 FROM relica_seats JOIN rooms ON rooms.id = relica_seats.room_id
            JOIN trades AS stake USING (player_id, room_id)
            WHERE stake.player_id = trades.player_id AND status = 'paused'
                AND stake.revision <= trades.revision)
        ORDER BY made_ms LIMIT $2""",
        before_ms,
        _PAGE,
    )
    latest = dict(sorted(map(tuple, old)))
    traded: Counter[tuple[str, str]] = Counter()
    spent, gains = [], []
    for player, revision, balances, items, details in await transaction.fetch_batch(
        _FORGET_TRADES, list(latest.items())
    ):
        traded.update({(player, name): n for name, n in json.decode(balances).items()})
        spent += [(item,) for item in json.decode(items)]
        gains += [(one, player, revision) for one in json.decode(details or "{}").get("gained", ())]
    await transaction.execute_batch(_FOLD, [(*key, 0, n) for key, n in sorted(traded.items())])
    await transaction.execute_batch(_FORGET_GAINS, gains)
    for statement in _FORGET_SPENT_ITEMS:
        await transaction.execute_batch(statement, spent)
    return len(old)
