"""Paused rooms: finding them, and trying them again."""

from collections.abc import Sequence
from typing import NamedTuple

from relica.store.database import Batch, Database, Transaction
from relica.store.records import ACCEPTED_RULES, UNKNOWN_RULES, Fault
from relica.store.rooms import decode_fault

PAUSED_AT_CRASHES = 7
"""A room is paused, with none of its code run, once this many of its owners have died in a row."""

# One that was paused for killing its process gets a single try, by itself.
_RESUME = f"""UPDATE rooms SET status = 'sleeping', owner = '', epoch = epoch + 1,
    due_ms = tick_time_ms, lane = CASE WHEN crashes > 0 THEN 3 ELSE 1 END,
    crashes = CASE WHEN crashes > 0 THEN {PAUSED_AT_CRASHES - 1} ELSE 0 END"""
_FORGET_FAULTS = Batch(
    "room text", "DELETE FROM relica_faults WHERE room_id IN (SELECT room FROM {batch})"
)
_RESUME_ROOMS = Batch(
    "room text",
    f"{_RESUME} FROM {{batch}} WHERE id = batch.room AND status = 'paused' RETURNING id",
)
# Only where the fault has told the operator that resuming means this.
_ACCEPT_RULES = Batch(
    "room text",
    f"""UPDATE relica_saves SET rules = '{ACCEPTED_RULES}' FROM {{batch}}
    WHERE room_id = batch.room AND rules = '{UNKNOWN_RULES}' AND EXISTS (SELECT 1 FROM relica_faults
        WHERE relica_faults.room_id = batch.room
            AND detail LIKE '%"cause":"PaidUnderOtherRules:%')""",
)
_POSITIONS = Batch(
    "room text",
    """SELECT rooms.id, detail, game, status, commit_number, tick, tick_time_ms
    FROM {batch} JOIN rooms ON rooms.id = batch.room
    LEFT JOIN relica_faults ON room_id = batch.room""",
)
_PAUSED = (
    "FROM relica_faults JOIN rooms ON rooms.id = relica_faults.room_id WHERE status = 'paused'"
)


class Position(NamedTuple):
    """How far a room has been committed, and what stopped it there if anything did."""

    fault: Fault | None
    game: str
    status: str
    commit_number: int
    tick: int
    tick_time_ms: int


class SharedPause(NamedTuple):
    """The rooms that one cause has paused, by the fault of the first of them."""

    fault: Fault
    rooms: int
    players: int


async def read_pauses(database: Database, limit: int = 2**31) -> list[SharedPause]:
    """Those with the most rooms first."""
    rows = await database.fetch(
        f"""SELECT detail, room_count, player_count FROM (
            SELECT min(relica_faults.room_id) AS first_room, count(*) AS room_count,
                sum((SELECT count(*) FROM relica_seats WHERE room_id = rooms.id)) AS player_count
            {_PAUSED} GROUP BY relica_faults.id) AS shared
        JOIN relica_faults ON room_id = first_room ORDER BY room_count DESC, id LIMIT $1""",
        limit,
    )
    return [SharedPause(decode_fault(text), rooms, int(players)) for text, rooms, players in rows]


async def paused_room_ids(
    database: Database, fault_id: str | None, limit: int | None = None
) -> list[str]:
    """Those with this fault, or all."""
    shared, values = ("", []) if fault_id is None else ("AND relica_faults.id = $2", [fault_id])
    sql = f"SELECT relica_faults.room_id {_PAUSED} {shared} ORDER BY relica_faults.room_id LIMIT $1"
    return [room_id for (room_id,) in await database.fetch(sql, limit or 2**31, *values)]


async def read_positions(reads: Transaction, room_ids: Sequence[str]) -> dict[str, Position]:
    rows = await reads.fetch_batch(_POSITIONS, [(room_id,) for room_id in room_ids])
    return {room_id: Position(text and decode_fault(text), *rest) for room_id, text, *rest in rows}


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
    for statement in (_ACCEPT_RULES, _FORGET_FAULTS):
        await transaction.execute_batch(statement, rooms)
    return [room_id for (room_id,) in rooms]
