"""Reading saved rooms, and taking ownership of them."""

from collections.abc import Sequence

from msgspec import json

from relica.store.database import Batch, Database, Transaction
from relica.store.records import Checkpoint, JournalEntry, SavedRoom

ROOM_COLUMNS = ", ".join(SavedRoom.__struct_fields__)

_CHECKPOINTS = Batch(
    "room text",
    """SELECT room_id, engine_version, catalog_hash, players, state
    FROM {batch} JOIN checkpoints ON room_id = batch.room""",
)
_JOURNALS = Batch(
    "room text",
    """SELECT room_id, tick, kind, detail, state FROM {batch} JOIN journal ON room_id = batch.room
    ORDER BY commit_number, position""",
)

Claimed = tuple[SavedRoom, Checkpoint | None]


async def read_room(reads: Database | Transaction, room_id: str) -> SavedRoom | None:
    rows = await reads.fetch(f"SELECT {ROOM_COLUMNS} FROM rooms WHERE id = $1", room_id)
    return SavedRoom(*rows[0]) if rows else None


async def read_journals(
    reads: Transaction, room_ids: Sequence[str]
) -> dict[str, list[JournalEntry]]:
    journals: dict[str, list[JournalEntry]] = {room_id: [] for room_id in room_ids}
    rows = await reads.fetch_batch(_JOURNALS, [(room_id,) for room_id in room_ids])
    for room_id, tick, kind, detail, state in rows:
        journals[room_id].append(JournalEntry(tick, kind, json.decode(detail), state))
    return journals


async def _claim(database: Database, owner: str, which: str, *params: object) -> list[Claimed]:
    """Raising the epoch fences the last owner: none of its commits can apply from here on."""
    async with database.transaction() as transaction:
        which = which.format(skip_locked=transaction.skip_locked)
        rows = await transaction.fetch(
            f"""UPDATE rooms SET owner = $1, epoch = epoch + 1, status = 'playing',
                crashes = crashes
                    + CASE WHEN status = 'playing' AND owner NOT IN ('', $1) THEN 1 ELSE 0 END
            WHERE {which} RETURNING {ROOM_COLUMNS}""",
            owner,
            *params,
        )
        saved = await transaction.fetch_batch(_CHECKPOINTS, [(row[0],) for row in rows])
    checkpoints = {row[0]: Checkpoint(*row[1:]) for row in saved}
    return [(SavedRoom(*row), checkpoints.get(row[0])) for row in rows]


async def claim_room(database: Database, owner: str, room_id: str) -> Claimed | None:
    """Take one room, unless it has ended or another live process is playing it."""
    claimed = await _claim(
        database,
        owner,
        """id = $2 AND (status = 'idle' OR status = 'playing' AND (owner = $1 OR NOT EXISTS (
            SELECT 1 FROM processes WHERE processes.id = rooms.owner AND gone = 0)))""",
        room_id,
    )
    return claimed[0] if claimed else None


async def claim_orphans(
    database: Database,
    owner: str,
    last_owner: str,
    game: str,
    versions: tuple[int, int],
    crashes: tuple[int, int],
    limit: int,
) -> list[Claimed]:
    return await _claim(
        database,
        owner,
        """id IN (SELECT id FROM rooms WHERE status = 'playing' AND owner = $2 AND game = $3
            AND state_version BETWEEN $4 AND $5 AND crashes BETWEEN $6 AND $7
            LIMIT $8 {skip_locked})""",
        *(last_owner, game, *versions, *crashes, limit),
    )


async def release_all(database: Database, owner: str) -> None:
    sql = "UPDATE rooms SET owner = '' WHERE status = 'playing' AND owner = $1"
    await database.execute(sql, owner)


async def clear_crashes(database: Database, room: SavedRoom) -> None:
    sql = "UPDATE rooms SET crashes = 0 WHERE id = $1 AND epoch = $2"
    await database.execute(sql, room.id, room.epoch)


async def forgotten_owners(database: Database) -> list[str]:
    """Owners with no row in `processes`. It steps from one owner to the next along the index."""
    after = "SELECT min(owner) FROM rooms WHERE status = 'playing' AND owner >"
    rows = await database.fetch(
        f"""WITH RECURSIVE owners (name) AS (
            {after} '' UNION ALL SELECT ({after} name) FROM owners WHERE name IS NOT NULL)
        SELECT name FROM owners
        WHERE name IS NOT NULL AND NOT EXISTS (SELECT 1 FROM processes WHERE id = name)"""
    )
    return [owner for (owner,) in rows]


async def owned_room_ids(database: Database, owner: str) -> list[str]:
    sql = "SELECT id FROM rooms WHERE status = 'playing' AND owner = $1"
    return [room_id for (room_id,) in await database.fetch(sql, owner)]


async def count_rooms_of(database: Database, owner: str) -> list[tuple[str, int, int]]:
    """(game, state version, how many) for the rooms that a process was playing."""
    sql = """SELECT game, state_version, count(*) FROM rooms
        WHERE status = 'playing' AND owner = $1 GROUP BY game, state_version"""
    return list(map(tuple, await database.fetch(sql, owner)))


async def save_catalog(database: Database, catalog_hash: str, data: bytes) -> None:
    sql = "INSERT INTO catalogs VALUES ($1, $2) ON CONFLICT DO NOTHING"
    await database.execute(sql, catalog_hash, data)


async def read_catalog(database: Database, catalog_hash: str) -> bytes | None:
    rows = await database.fetch("SELECT data FROM catalogs WHERE hash = $1", catalog_hash)
    return rows[0][0] if rows else None


async def read_seated(database: Database, room_id: str) -> tuple[str, ...]:
    rows = await database.fetch("SELECT id FROM players WHERE room_id = $1 ORDER BY id", room_id)
    return tuple(player_id for (player_id,) in rows)
