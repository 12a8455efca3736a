"""Paused rooms: finding them, and trying them again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relica.store.database import Batch, Database, Transaction
from relica.store.error_history import ErrorTally
from relica.store.records import ACCEPTED_RULES, UNKNOWN_RULES, Fault, Status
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
COUNTED_AT_ONCE = 2000
"""So that counting a great many paused rooms never keeps players' reads waiting for long."""
COUNT_SOME = """SELECT fault_id, max(paused_room), status, game, release_number, count(*),
        sum((SELECT count(*) FROM relica_seats WHERE room_id = paused_room)), count(home),
        min(paused_ms), max(paused_ms)
    FROM (SELECT id AS fault_id, room_id AS paused_room, paused_ms FROM relica_faults
        WHERE (id, room_id) > ($1, $2) ORDER BY id, room_id LIMIT $3) AS some_faults
    LEFT JOIN rooms ON rooms.id = paused_room GROUP BY fault_id, status, game, release_number"""


class Position(NamedTuple):
    """How far a room has been committed, and what stopped it there if anything did."""

    fault: Fault | None
    game: str
    status: str
    commit_number: int
    tick: int
    tick_time_ms: int


@dataclass
class PausedPart:
    """Those of a fault's rooms that one release of one game has paused."""

    game: str
    release: int
    rooms: int = 0
    homes: int = 0


@dataclass
class SharedPause:
    """The rooms that one cause has paused."""

    id: str
    parts: list[PausedPart]
    first_ms: int
    last_ms: int = 0
    rooms: int = 0
    players: int = 0

    def first_seen_ms(self, history: ErrorTally | None) -> int:
        """A restart or a resume pauses its rooms anew, so only the history goes further back."""
        return min(self.first_ms, history.first_ms) if history else self.first_ms

    async def read_sample(self, database: Database) -> tuple[str, Fault] | None:
        """Its first room, and that room's fault. None if it has no room any more."""
        sql = f"SELECT room_id, detail {_PAUSED} AND relica_faults.id = $1 ORDER BY room_id LIMIT 1"
        rows = await database.fetch(sql, self.id)
        return (rows[0][0], decode_fault(rows[0][1])) if rows else None


async def read_pauses(database: Database) -> list[SharedPause]:
    """Those with the most rooms first."""
    pauses: dict[str, SharedPause] = {}
    parts: dict[tuple[str, str, int], PausedPart] = {}
    after = ("", "")
    while rows := await database.fetch(COUNT_SOME, *after, COUNTED_AT_ONCE):
        after = max((row[0], row[1]) for row in rows)
        for fault_id, _, status, game, release, rooms, players, homes, first_ms, last_ms in rows:
            if status != Status.PAUSED:
                continue
            pause = pauses.setdefault(fault_id, SharedPause(fault_id, [], first_ms))
            part = parts.setdefault((fault_id, game, release), PausedPart(game, release))
            if not part.rooms:
                pause.parts.append(part)
            part.rooms, part.homes = part.rooms + rooms, part.homes + homes
            pause.rooms, pause.players = pause.rooms + rooms, pause.players + int(players)
            pause.first_ms, pause.last_ms = (
                min(pause.first_ms, first_ms),
                max(pause.last_ms, last_ms),
            )
    return sorted(pauses.values(), key=lambda pause: (-pause.rooms, pause.id))


async def paused_room_ids(
    database: Database, fault_id: str | None, limit: int | None = None, *, after: str = ""
) -> list[str]:
    """Those with this fault, or all."""
    shared, values = ("", []) if fault_id is None else ("AND relica_faults.id = $3", [fault_id])
    sql = f"SELECT room_id {_PAUSED} AND room_id > $2 {shared} ORDER BY room_id LIMIT $1"
    return [room_id for (room_id,) in await database.fetch(sql, limit or 2**31, after, *values)]


async def earliest_paused(
    database: Database, fault_id: str, until_ms: int, limit: int
) -> list[str]:
    sql = f"""SELECT room_id {_PAUSED} AND relica_faults.id = $1 AND paused_ms <= $2
        ORDER BY paused_ms, room_id LIMIT $3"""
    return [room_id for (room_id,) in await database.fetch(sql, fault_id, until_ms, limit)]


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
