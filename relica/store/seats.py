"""Freeing seats without the game's help."""

from collections.abc import Collection

from msgspec import json

from relica.store.database import Database


async def take_seats_away(
    database: Database, room_id: str, player_ids: Collection[str], now_ms: int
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
        await transaction.execute(
            """UPDATE rooms SET epoch = epoch + 1, owner = '', vacancy = NULL, lane = 1,
                status = CASE WHEN status = 'paused' THEN status ELSE 'sleeping' END,
                due_ms = CASE WHEN status <> 'paused' THEN tick_time_ms END
            WHERE id = $1 AND status <> 'finished'""",
            room_id,
        )
        sql = "SELECT id FROM players WHERE room_id = $1 ORDER BY id"
        staying = [player_id for (player_id,) in await transaction.fetch(sql, room_id)]
        sql = "UPDATE saves SET players = $2 WHERE room_id = $1"
        await transaction.execute(sql, room_id, json.encode(staying).decode())
        if not staying:
            await transaction.execute(
                """UPDATE rooms SET status = 'finished', due_ms = NULL, ended_ms = $2
                WHERE id = $1 AND status <> 'finished'""",
                *(room_id, now_ms),
            )
