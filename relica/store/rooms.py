"""Reading saved rooms."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from relica.store.database import Batch, Database, Row, Transaction
from relica.store.records import Fault, JournalEntry, Save, SavedRoom, Status, StoredRoom

ROOM_COLUMNS = ", ".join(SavedRoom.__struct_fields__)

_SAVES = Batch(
    "room text",
    f"""SELECT room_id, {", ".join(Save.__struct_fields__)}
    FROM {{batch}} JOIN relica_saves ON room_id = batch.room""",
)
_FAULTS = Batch(
    "room text", "SELECT room_id, detail FROM {batch} JOIN relica_faults ON room_id = room"
)
_JOURNALS = Batch(
    "room text",
    """SELECT room_id, tick, kind, detail, state, paid
    FROM {batch} JOIN journal ON room_id = batch.room ORDER BY commit_number, position""",
)

decode_fault = json.Decoder(Fault).decode
_decode_paid = json.Decoder(list[tuple[str, str, int]]).decode


class Census(NamedTuple):
    """How many rooms of the whole database are out of play, and why, and what is left undone."""

    sleeping: int = 0
    overdue: int = 0
    """Should have been woken by now. They are not counted as sleeping."""
    overdue_seconds: float = 0
    """By how much the most overdue one is."""
    paused: int = 0
    waiting_messages: int = 0
    waiting_jobs: int = 0
    failed_jobs: int = 0


async def read_room(reads: Database | Transaction, room_id: str) -> SavedRoom | None:
    rows = await reads.fetch(f"SELECT {ROOM_COLUMNS} FROM rooms WHERE id = $1", room_id)
    return SavedRoom(*rows[0]) if rows else None


async def with_saves(reads: Transaction, rows: Sequence[Row]) -> list[StoredRoom]:
    """`rows` have the `ROOM_COLUMNS`."""
    rooms = [SavedRoom(*row) for row in rows]
    found = await reads.fetch_batch(_SAVES, [(room.id,) for room in rooms])
    saves = {room_id: Save(*save) for room_id, *save in found}
    stopped = [(room.id,) for room in rooms if room.status in (Status.PAUSED, Status.FINISHED)]
    faults = {room: decode_fault(text) for room, text in await reads.fetch_batch(_FAULTS, stopped)}
    return [StoredRoom(room, saves.get(room.id), faults.get(room.id)) for room in rooms]


async def read_stored(database: Database, room_id: str) -> StoredRoom | None:
    async with database.snapshot() as reads:
        rows = await reads.fetch(f"SELECT {ROOM_COLUMNS} FROM rooms WHERE id = $1", room_id)
        return next(iter(await with_saves(reads, rows)), None)


async def read_journals(
    reads: Transaction, room_ids: Sequence[str]
) -> dict[str, list[JournalEntry]]:
    journals: dict[str, list[JournalEntry]] = {room_id: [] for room_id in room_ids}
    rows = await reads.fetch_batch(_JOURNALS, [(room_id,) for room_id in room_ids])
    for room_id, tick, kind, detail, state, paid in rows:
        amounts = None if paid is None else _decode_paid(paid)
        journals[room_id].append(JournalEntry(tick, kind, json.decode(detail), state, amounts))
    return journals


async def read_seated(reads: Database | Transaction, room_id: str) -> tuple[str, ...]:
    sql = "SELECT player_id FROM relica_seats WHERE room_id = $1 ORDER BY player_id"
    return tuple(player_id for (player_id,) in await reads.fetch(sql, room_id))


def home_named(game: str, name: str) -> str:
    """SQL for its id. A room made while its type was not persistent goes by its player's id."""
    return f"""COALESCE(
        (SELECT id FROM relica_seats JOIN rooms ON id = room_id
            WHERE player_id = {name} AND relica_seats.game = {game} AND home IS NULL),
        (SELECT id FROM rooms WHERE home = {name} AND game = {game}))"""


async def find_home(database: Database, game: str, name: str) -> str | None:
    rows = await database.fetch(f"SELECT {home_named('$1', '$2')}", game, name)
    room_id: str | None = rows[0][0]
    return room_id


async def find_vacancy(database: Database, vacancy: int) -> str | None:
    """The sleeping room with this vacancy that has the least to catch up on."""
    sql = "SELECT id FROM rooms WHERE vacancy = $1 ORDER BY vacancy_ms DESC LIMIT 1"
    rows = await database.fetch(sql, vacancy)
    return rows[0][0] if rows else None


async def take_census(database: Database, now_ms: int, grace_ms: int) -> Census:
    """A room is overdue once it has been due for `grace_ms`."""
    ((sleeping, paused, overdue, earliest_ms, *errands),) = await database.fetch(
        """SELECT (SELECT count(*) FROM rooms WHERE status = 'sleeping'),
            (SELECT count(*) FROM rooms WHERE status = 'paused'), count(*), min(due_ms),
            (SELECT count(*) FROM relica_messages WHERE ended_ms IS NULL),
            (SELECT count(*) FROM relica_jobs WHERE due_ms IS NOT NULL),
            (SELECT count(*) FROM relica_jobs WHERE due_ms IS NULL AND ended_ms IS NULL)
        FROM rooms WHERE lane IN (0, 1, 2, 3) AND due_ms < $1""",
        now_ms - grace_ms,
    )
    seconds = (now_ms - earliest_ms) / 1000 if overdue else 0
    return Census(sleeping - overdue, overdue, seconds, paused, *errands)
