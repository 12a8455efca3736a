"""Who sits in a room, and freeing seats without the game's help."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import json

from relica.store.claims import DISOWN_ROOM
from relica.store.database import Batch, Database, Transaction, json_text
from relica.store.records import Status
from relica.store.rooms import read_seated

_OCCUPANTS = Batch(
    "room text",
    """SELECT room_id, players.id, account_id, name, email FROM {batch}
    JOIN relica_seats ON room_id = batch.room JOIN players ON players.id = player_id
    LEFT JOIN accounts ON accounts.id = account_id""",
)
_LOCK_PLAYERS = Batch(
    "player text", "SELECT 1 FROM {batch} JOIN players ON id = batch.player {for_update}"
)
_HELD_SEATS = "{batch} JOIN relica_seats ON player_id = batch.player AND room_id = batch.room"
_RELEASE_SEATS = [
    Batch("player text, room text", sql)
    for sql in (
        f"""UPDATE players SET revision = revision + 1
        WHERE id IN (SELECT player_id FROM {_HELD_SEATS})""",
        f"""DELETE FROM relica_seats
        WHERE (player_id, game) IN (SELECT player_id, game FROM {_HELD_SEATS})""",
    )
]


class Occupant(NamedTuple):
    """A seated player. The name and email are its account's, and a user's own text."""

    id: str
    account: str
    name: str | None
    email: str | None


class NotPaused(Exception):
    """The room has been resumed."""


async def read_occupants(reads: Transaction, room_ids: Sequence[str]) -> dict[str, list[Occupant]]:
    seated: dict[str, list[Occupant]] = {room_id: [] for room_id in room_ids}
    rows = await reads.fetch_batch(_OCCUPANTS, [(room_id,) for room_id in seated])
    for room_id, *occupant in sorted(map(tuple, rows)):
        seated[room_id].append(Occupant(*occupant))
    return seated


async def read_stake(
    database: Database, room_id: str, player_id: str
) -> tuple[Counter[str], list[str]]:
    """What a player's trades in a room added to each balance, and the items that they took."""
    sql = "SELECT balances, spent_items FROM trades WHERE player_id = $1 AND room_id = $2"
    balances: Counter[str] = Counter()
    items: list[str] = []
    for amounts, spent in await database.fetch(f"{sql} ORDER BY revision", player_id, room_id):
        balances.update(json.decode(amounts))
        items += json.decode(spent)
    return balances, items


async def release_seats(transaction: Transaction, seats: Sequence[tuple[str, str]]) -> None:
    """Each is a player, whose row is locked, and a room."""
    for statement in _RELEASE_SEATS:
        await transaction.execute_batch(statement, seats)


async def take_seats_away(
    database: Database,
    room_id: str,
    player_ids: Collection[str],
    now_ms: int,
    *,
    unless_resumed: bool = False,
    ends_a_home: bool = False,
) -> None:
    """The room's state stays as it is. Its owner, if it has one, can commit nothing more."""
    async with database.transaction() as transaction:
        # Players before their room, in the order in which commits lock them.
        await transaction.fetch_batch(_LOCK_PLAYERS, [(one,) for one in sorted(player_ids)])
        await release_seats(transaction, [(one, room_id) for one in player_ids])
        running = await transaction.fetch(f"{DISOWN_ROOM} RETURNING status, home", room_id)
        if unless_resumed and running and running[0][0] != Status.PAUSED:
            raise NotPaused(room_id)
        staying = await read_seated(transaction, room_id)
        sql = "UPDATE relica_saves SET players = $2 WHERE room_id = $1"
        await transaction.execute(sql, room_id, json_text(staying))
        if running and not staying and (ends_a_home or running[0][1] is None):
            await transaction.execute(
                """UPDATE rooms SET status = 'finished', due_ms = NULL, home = NULL, ended_ms = $2
                WHERE id = $1""",
                *(room_id, now_ms),
            )
