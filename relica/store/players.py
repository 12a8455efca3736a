"""Players and what they hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import json

from relica.store.database import Batch, Database, Row, json_text
from relica.store.records import PlayerChange
from relica.store.trades import apply_changes

_SPELLINGS = {
    "sqlite": ("json_group_object", "IN (SELECT value FROM json_each($1))"),
    "postgresql": ("json_object_agg", "= ANY (ARRAY(SELECT json_array_elements_text($1)))"),
}
# One statement, so that the balances are those of the revision.
_PLAYERS = {
    dialect: f"""SELECT id, account_id, profile, revision, room_id, (
        SELECT {as_object}(name, total) FROM (
            SELECT name, SUM(amount) AS total FROM ledger WHERE player_id = players.id GROUP BY name
        ) AS totals)
    FROM players WHERE id {among} AND game = $2"""
    for dialect, (as_object, among) in _SPELLINGS.items()
}
_HELD_ITEMS = Batch(
    "item text, player text",
    """SELECT id, found_ms, data FROM {batch} JOIN items ON id = batch.item
    WHERE player_id = batch.player AND spent_in IS NULL""",
)


@dataclass(frozen=True)
class Player:
    """One character of one account in one game, as last committed."""

    id: str
    account: str
    profile: Any
    """The game's own JSON data."""
    revision: int
    room_id: str | None
    """The room in which it has a seat, if any."""
    balances: dict[str, int]


@dataclass(frozen=True)
class Item:
    """Something that a room gave a player."""

    id: str
    found_ms: int
    """When its effect happened, in milliseconds since 1970."""
    data: Any
    """What `payout.give` was given."""


def _item(row: Row) -> Item:
    return Item(row[0], row[1], json.decode(row[2]))


def as_player(row: Row) -> Player:
    """Each caller gets a profile and balances of its own."""
    player_id, account, profile, revision, room_id, balances = row
    held = json.decode(balances) if balances else {}
    return Player(player_id, account, json.decode(profile), revision, room_id, held)


async def insert_player(
    database: Database,
    game: str,
    account: str,
    player_id: str,
    profile: Any,
    now_ms: int,
    balances: Mapping[str, int] | None = None,
    limit: int | None = None,
) -> bool:
    """False if the account has `limit` players already."""
    async with database.transaction() as transaction:
        if limit is not None:
            sql = f"SELECT 1 FROM accounts WHERE id = $1 {transaction.for_update}"
            await transaction.fetch(sql, account)
            sql = "SELECT count(*) FROM players WHERE account_id = $1 AND game = $2"
            if (await transaction.fetch(sql, account, game))[0][0] >= limit:
                return False
        await transaction.execute(
            "INSERT INTO players VALUES ($1, $2, $3, $4, 0, NULL, $5) ON CONFLICT DO NOTHING",
            *(player_id, game, account, json_text(profile), now_ms),
        )
        if balances:
            await apply_changes(transaction, [(PlayerChange(player_id, 0, balances), None)], now_ms)
    return True


async def read_player_rows(database: Database, game: str, ids: Sequence[str]) -> dict[str, Row]:
    rows = await database.fetch(_PLAYERS[database.dialect], json_text(ids), game)
    return {row[0]: row for row in rows}


async def read_player_ids(database: Database, game: str, account: str) -> list[str]:
    sql = "SELECT id FROM players WHERE account_id = $1 AND game = $2 ORDER BY created_ms, id"
    return [player_id for (player_id,) in await database.fetch(sql, account, game)]


async def read_items(database: Database, player_id: str, ids: Sequence[str]) -> list[Item]:
    if not ids:
        return []
    async with database.snapshot() as reads:
        rows = await reads.fetch_batch(_HELD_ITEMS, [(item, player_id) for item in ids])
    return list(map(_item, rows))


async def read_item_page(
    database: Database, player_id: str, before: tuple[int, str], limit: int
) -> list[Item]:
    rows = await database.fetch(
        """SELECT id, found_ms, data FROM items
        WHERE player_id = $1 AND spent_in IS NULL AND (found_ms, id) < ($2, $3)
        ORDER BY found_ms DESC, id DESC LIMIT $4""",
        *(player_id, *before, limit),
    )
    return list(map(_item, rows))


async def count_items(database: Database, player_id: str, since_ms: int) -> int:
    sql = "SELECT count(*) FROM items WHERE player_id = $1 AND found_ms >= $2 AND spent_in IS NULL"
    count: int = (await database.fetch(sql, player_id, since_ms))[0][0]
    return count
