"""Paused rooms: trying them again."""

from relica.store.database import Batch, Database, Transaction
from relica.store.records import ACCEPTED_RULES, UNKNOWN_RULES

PAUSED_AT_CRASHES = 7
"""A room is paused, with none of its code run, once this many of its owners have died in a row."""

# One that was paused for killing its process gets a single try, by itself.
_RESUME = f"""UPDATE rooms SET status = 'sleeping', owner = '', epoch = epoch + 1,
    due_ms = tick_time_ms, lane = CASE WHEN crashes > 0 THEN 3 ELSE 1 END,
    crashes = CASE WHEN crashes > 0 THEN {PAUSED_AT_CRASHES - 1} ELSE 0 END"""
_FORGET_FAULTS = Batch(
    "room text", "DELETE FROM faults WHERE room_id IN (SELECT room FROM {batch})"
)
_RESUME_ROOMS = Batch(
    "room text",
    f"{_RESUME} FROM {{batch}} WHERE id = batch.room AND status = 'paused' RETURNING id",
)
_ACCEPT_RULES = Batch(
    "room text",
    f"""UPDATE saves SET rules = '{ACCEPTED_RULES}' FROM {{batch}}
    WHERE room_id = batch.room AND rules = '{UNKNOWN_RULES}'""",
)


async def retry_paused(database: Database, game: str, release_number: int, *, own_too: bool) -> int:
    """Those that another release paused and, with `own_too`, any that has killed no process."""
    also = "OR crashes = 0" if own_too else ""
    async with database.transaction() as transaction:
        rooms = await transaction.fetch(
            f"""{_RESUME} WHERE status = 'paused' AND game = $1 AND (release_number <> $2 {also})
            RETURNING id""",
            *(game, release_number),
        )
        await transaction.execute_batch(_FORGET_FAULTS, rooms)
    return len(rooms)


async def resume_rooms(transaction: Transaction, room_ids: list[str]) -> list[str]:
    """An operator's retry. Gives those of the rooms that were paused."""
    rooms = await transaction.fetch_batch(_RESUME_ROOMS, [(room_id,) for room_id in room_ids])
    for statement in (_FORGET_FAULTS, _ACCEPT_RULES):
        await transaction.execute_batch(statement, rooms)
    return [room_id for (room_id,) in rooms]
