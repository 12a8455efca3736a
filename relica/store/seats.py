"""Who sits in a room, and freeing seats without the game's help."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import json

from relica.store.database import Batch, Database, Transaction, json_text
from relica.store.records import Status

_OCCUPANTS = Batch(
    "room text",
    """SELECT room_id, players.id, account_id, name, email FROM {batch}
    JOIN players ON room_id = batch.room LEFT JOIN accounts ON accounts.id = account_id""",
)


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


async def take_seats_away(
    database: Database,
    room_id: str,
    player_ids: Collection[str],
    now_ms: int,
    *,
    unless_resumed: bool = False,
) -> None:
    """The room's state stays as it is. Its owner, if it has one, can commit nothing more."""
    async with database.transaction() as transaction:
        # Players before their room, in the order in which commits lock them.
        for player_id in sorted(player_ids):
            await transaction.execute(
                """UPDATE players SET room_id = NULL, revision = revision + 1
                WHERE id = $1 AND room_id = $2""",
                *(player_id, room_id),
            )
        running = await transaction.fetch(
            """UPDATE rooms SET epoch = epoch + 1, owner = '', vacancy = NULL, lane = 1,
                status = CASE WHEN status = 'paused' THEN status ELSE 'sleeping' END,
                due_ms = CASE WHEN status <> 'paused' THEN tick_time_ms END
            WHERE id = $1 AND status <> 'finished' RETURNING status""",
            room_id,
        )
        if unless_resumed and running and running[0][0] != Status.PAUSED:
            raise NotPaused(room_id)
        sql = "SELECT id FROM players WHERE room_id = $1 ORDER BY id"
        staying = [player_id for (player_id,) in await transaction.fetch(sql, room_id)]
        sql = "UPDATE relica_saves SET players = $2 WHERE room_id = $1"
        await transaction.execute(sql, room_id, json_text(staying))
        if not staying:
            await transaction.execute(
                """UPDATE rooms SET status = 'finished', due_ms = NULL, ended_ms = $2
                WHERE id = $1 AND status <> 'finished'""",
                *(room_id, now_ms),
            )
