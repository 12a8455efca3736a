"""Changes that a player asks for: spending, selling, a new profile, a seat.

Rooms only ever add to what a player holds, and every other change raises the player's revision.
So a change that was affordable when its revision was read still is if that revision stands.
"""

from collections.abc import Sequence

from relica.store.database import Batch, Database, Transaction, json_text
from relica.store.ledger import ADD_TO_LEDGER
from relica.store.records import OUTSIDE_ROOMS, PlayerChange

_LOCK = Batch(
    "player text",
    "SELECT id, revision, room_id FROM {batch} JOIN players ON id = batch.player {for_update}",
)
_REVISE = Batch(
    "player text, profile text",
    """UPDATE players
    SET revision = revision + 1, profile = COALESCE(batch.profile, players.profile)
    FROM {batch} WHERE id = batch.player""",
)
_SPEND_ITEMS = Batch(
    "item text, revision bigint",
    "UPDATE items SET spent_in = batch.revision FROM {batch} WHERE id = batch.item",
)
_RECORD = Batch(
    "player text, revision bigint, key text, made_ms bigint, balances text, spent_items text,"
    " room text",
    "INSERT INTO trades SELECT * FROM {batch}",
)


async def lock_and_check(transaction: Transaction, changes: Sequence[PlayerChange]) -> list[bool]:
    """Say of each change whether it still applies. Of several for one player, only one does."""
    in_lock_order = sorted({(change.player_id,) for change in changes})
    players = {row[0]: row for row in await transaction.fetch_batch(_LOCK, in_lock_order)}
    current = []
    for change in changes:
        _, revision, seat = players.get(change.player_id, (None, None, None))
        applies = revision == change.revision and not (change.takes_seat and seat)
        if applies:
            del players[change.player_id]
        current.append(applies)
    return current


async def apply_changes(
    transaction: Transaction, made: Sequence[tuple[PlayerChange, str | None]], now_ms: int
) -> None:
    """Each change comes with the room, if any, in whose commit it is made."""
    changes = [change for change, _ in made]

    await transaction.execute_batch(
        _REVISE,
        [(c.player_id, None if c.profile is None else json_text(c.profile)) for c in changes],
    )
    await transaction.execute_batch(
        ADD_TO_LEDGER,
        [(OUTSIDE_ROOMS, c.player_id, *balance) for c in changes for balance in c.balances.items()],
    )
    await transaction.execute_batch(
        _SPEND_ITEMS, [(item, c.revision + 1) for c in changes for item in c.spend_items]
    )
    records = [
        (
            c.player_id,
            c.revision + 1,
            c.key,
            now_ms,
            json_text(c.balances),
            json_text(c.spend_items),
            room,
        )
        for c, room in made
        if c.balances or c.spend_items or c.key
    ]
    await transaction.execute_batch(_RECORD, records)


async def commit_change(database: Database, change: PlayerChange, now_ms: int) -> bool:
    """Apply a change that involves no room. False means that the player changed meanwhile."""
    async with database.transaction() as transaction:
        (current,) = await lock_and_check(transaction, [change])
        if current:
            await apply_changes(transaction, [(change, None)], now_ms)
    return current


async def was_traded(database: Database, player_id: str, key: str) -> bool:
    sql = "SELECT 1 FROM trades WHERE player_id = $1 AND key = $2"
    return bool(await database.fetch(sql, player_id, key))
