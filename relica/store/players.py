"""Players and what they hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import json

from relica.errors import SetupError
from relica.store.database import Batch, Database, Row, json_text
from relica.store.deals import Deal
from relica.store.ledger import totals
from relica.store.trades import DealDesk

# SQLite's own sums stop at 64 bits.
_SPELLINGS = {
    "sqlite": (
        "json_group_array(json_array({}))",
        "SELECT name, amount FROM ledger WHERE player_id = players.id",
        "IN (SELECT value FROM json_each($1))",
    ),
    "postgresql": (
        "json_agg(json_build_array({}))",
        "SELECT name, SUM(amount) AS amount FROM ledger WHERE player_id = players.id GROUP BY name",
        "= ANY (ARRAY(SELECT json_array_elements_text($1)))",
    ),
}
# One statement, so that the balances are those of the revision.
_PLAYERS = {
    dialect: f"""SELECT id, account_id, profile, revision - gifts,
        (SELECT {as_list.format("name, amount")} FROM ({amounts}) AS amounts),
        (SELECT {as_list.format("room_id, kind, is_seat")} FROM (
            SELECT room_id, game AS kind, 1 AS is_seat FROM relica_seats
            WHERE player_id = players.id
            UNION ALL SELECT id, game, 0 FROM rooms WHERE home = players.id) AS own)
    FROM players WHERE id {among} AND game = $2"""
    for dialect, (as_list, amounts, among) in _SPELLINGS.items()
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
    """The room of this type in which it has a seat, if any."""
    balances: dict[str, int]


@dataclass(frozen=True)
class Item:
    """Something that a room or a trade gave a player."""

    id: str
    found_ms: int
    """When it was made, in milliseconds since 1970."""
    data: Any
    """What `payout.give`, or a trade's `new_items`, was given."""


def _item(row: Row) -> Item:
    return Item(row[0], row[1], json.decode(row[2]))


class StoredPlayer(NamedTuple):
    """A player as one room type sees it, and the rooms of any type that may owe it something."""

    player: Player
    rooms: dict[str, str]
    """The type of each, by its id."""


def as_stored_player(row: Row, game: str) -> StoredPlayer:
    """Each caller gets a profile and balances of its own."""
    player_id, account, profile, revision, amounts, rooms = row
    seat, own = None, {}
    for room_id, kind, is_seat in json.decode(rooms or "[]"):
        own[room_id] = kind
        if is_seat and kind == game:
            seat = room_id
    held = totals(json.decode(amounts or "[]"))
    return StoredPlayer(Player(player_id, account, json.decode(profile), revision, seat, held), own)


async def insert_player(
    database: Database,
    wallet: str,
    account: str,
    player_id: str,
    profile: Any,
    now_ms: int,
    opening: Deal | None = None,
    limit: int | None = None,
) -> bool:
    """False if the account has `limit` others already. A player that exists stays as it is."""
    async with database.transaction() as transaction:
        if limit is not None:
            sql = f"SELECT 1 FROM accounts WHERE id = $1 {transaction.for_update}"
            await transaction.fetch(sql, account)
            sql = "SELECT count(*) FROM players WHERE account_id = $1 AND game = $2 AND id <> $3"
            if (await transaction.fetch(sql, account, wallet, player_id))[0][0] >= limit:
                return False
        is_new = await transaction.fetch(
            """INSERT INTO players (id, game, account_id, profile, revision, created_ms)
            VALUES ($1, $2, $3, $4, 0, $5) ON CONFLICT DO NOTHING RETURNING 1""",
            *(player_id, wallet, account, json_text(profile), now_ms),
        )
        if is_new and opening:
            desk = await DealDesk.open(transaction, [opening])
            await desk.write((), [opening], now_ms)
    return True


async def read_player_rows(database: Database, wallet: str, ids: Sequence[str]) -> dict[str, Row]:
    rows = await database.fetch(_PLAYERS[database.dialect], json_text(ids), wallet)
    return {row[0]: row for row in rows}


async def read_player_ids(database: Database, wallet: str, account: str) -> list[str]:
    sql = "SELECT id FROM players WHERE account_id = $1 AND game = $2 ORDER BY created_ms, id"
    return [player_id for (player_id,) in await database.fetch(sql, account, wallet)]


async def changes_wallet(
    database: Database, game: str, wallet: str, in_use: Collection[str]
) -> bool:
    """Raises SetupError if the players of the wallet that `game` had would be out of reach."""
    rows = await database.fetch("SELECT value FROM settings WHERE name = $1", f"wallet of {game}")
    if (before := rows[0][0] if rows else game) == wallet:
        return False
    seated = "SELECT 1 FROM relica_seats WHERE game = $1 LIMIT 1"
    players = "SELECT 1 FROM players WHERE game = $1 LIMIT 1"
    if await database.fetch(*((seated, game) if before in in_use else (players, before))):
        raise SetupError(
            f"the players of {game!r} are in the wallet {before!r}, and would lose what they have "
            f"if it moved to {wallet!r}; give the types that are to share it `wallet = {before!r}`"
        )
    return True


async def record_wallet(
    database: Database, game: str, wallet: str, in_use: Collection[str]
) -> None:
    if await changes_wallet(database, game, wallet, in_use):
        await database.execute(
            "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
            *(f"wallet of {game}", wallet),
        )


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
