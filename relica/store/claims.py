"""Taking ownership of rooms, and giving it up.

Every change of owner raises the room's epoch, so no commit of the last owner applies afterwards.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from relica.store.database import Batch, Database
from relica.store.records import Lane, SavedRoom, StoredRoom
from relica.store.rooms import ROOM_COLUMNS, with_saves

_TAKE = """epoch = rooms.epoch + 1, due_ms = NULL, vacancy = NULL, vacancy_ms = NULL,
    status = CASE WHEN status = 'paused' THEN status ELSE 'playing' END"""
DISOWN_ROOM = """UPDATE rooms SET epoch = epoch + 1, owner = '', vacancy = NULL, lane = 1,
        status = CASE WHEN status = 'paused' THEN status ELSE 'sleeping' END,
        due_ms = CASE WHEN status <> 'paused' THEN tick_time_ms END
    WHERE id = $1 AND status <> 'finished'"""
_ROOMS_AND_OWNERS = Batch(
    "room text",
    f"""SELECT {ROOM_COLUMNS},
        EXISTS (SELECT 1 FROM processes WHERE processes.id = rooms.owner AND gone = 0)
    FROM {{batch}} JOIN rooms ON id = batch.room""",
)
_CLAIM = Batch(
    "room text, seen_epoch bigint, claimant text",
    f"""UPDATE rooms SET {_TAKE}, owner = claimant, crashes = crashes
        + CASE WHEN status = 'playing' AND owner <> claimant THEN 1 ELSE 0 END
    FROM {{batch}} WHERE id = batch.room AND epoch = seen_epoch AND status <> 'finished'
    RETURNING {ROOM_COLUMNS}""",
)


class Claimant(NamedTuple):
    """A process that wakes one game's sleeping rooms."""

    id: str
    game: str
    versions_left: tuple[int, int]
    """It leaves saves above the first version, up to the second, to a peer that can read them."""


_FITS = "game = $1 AND (state_version <= $2 OR state_version > $3)"


async def claim_rooms(
    database: Database,
    owner: str,
    room_ids: Sequence[str],
    wanted: Callable[[SavedRoom, bool], bool],
) -> list[StoredRoom]:
    """`wanted` is shown each room that exists, and whether its owner is alive."""
    async with database.transaction() as transaction:
        rows = await transaction.fetch_batch(_ROOMS_AND_OWNERS, [(one,) for one in room_ids])
        seen = [(SavedRoom(*row), bool(alive)) for *row, alive in rows]
        chosen = sorted((room.id, room.epoch, owner) for room, alive in seen if wanted(room, alive))
        return await with_saves(transaction, await transaction.fetch_batch(_CLAIM, chosen))


async def claim_due(
    database: Database, claimant: Claimant, lane: Lane, by_ms: int, limit: int
) -> list[StoredRoom]:
    async with database.transaction() as transaction:
        rows = await transaction.fetch(
            f"""UPDATE rooms SET {_TAKE}, owner = $4 WHERE id IN (
                SELECT id FROM rooms WHERE {_FITS} AND lane = $5 AND due_ms <= $6
                ORDER BY due_ms LIMIT $7 {transaction.skip_locked})
            RETURNING {ROOM_COLUMNS}""",
            *(claimant.game, *claimant.versions_left, claimant.id, lane.value, by_ms, limit),
        )
        return await with_saves(transaction, rows)


async def earliest_due(database: Database, claimant: Claimant) -> dict[Lane, int]:
    firsts = ", ".join(
        f"""(SELECT due_ms FROM rooms WHERE {_FITS} AND lane = {lane.value}
            AND due_ms IS NOT NULL ORDER BY due_ms LIMIT 1)"""
        for lane in Lane
    )
    (row,) = await database.fetch(f"SELECT {firsts}", claimant.game, *claimant.versions_left)
    return {lane: due_ms for lane, due_ms in zip(Lane, row, strict=True) if due_ms is not None}


async def sleepers_after(
    database: Database, game: str, after_id: str, limit: int
) -> list[tuple[str, int]]:
    """The id and release of each, in the order of their ids."""
    rows = await database.fetch(
        """SELECT id, release_number FROM rooms
        WHERE status = 'sleeping' AND owner = '' AND game = $1 AND id > $2 ORDER BY id LIMIT $3""",
        *(game, after_id, limit),
    )
    return list(map(tuple, rows))


async def release_rooms(database: Database, owner: str, now_ms: int, *, crashed: bool) -> None:
    """Put all that a process holds to sleep at its last commit, due at once."""
    async with database.transaction() as transaction:
        await transaction.execute(
            """UPDATE rooms SET status = 'sleeping', owner = '', epoch = epoch + 1, due_ms = $2,
                crashes = crashes + $3,
                lane = CASE WHEN crashes + $3 < 2 THEN 1 WHEN crashes + $3 = 2 THEN 2 ELSE 3 END
            WHERE status = 'playing' AND owner = $1""",
            *(owner, now_ms, int(crashed)),
        )
        await transaction.execute(
            "UPDATE rooms SET owner = '', epoch = epoch + 1 WHERE status = 'paused' AND owner = $1",
            owner,
        )


async def release_room(database: Database, room_id: str, epoch: int) -> None:
    """Afterwards, a commit of that epoch either has applied or never will."""
    await database.execute(f"{DISOWN_ROOM} AND epoch = $2", room_id, epoch)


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


async def owned_epochs(database: Database, owner: str, status: str) -> dict[str, int]:
    """By the id of each room."""
    sql = "SELECT id, epoch FROM rooms WHERE status = $2 AND owner = $1"
    return {row[0]: row[1] for row in await database.fetch(sql, owner, status)}


async def hasten_rooms(database: Database, room_ids: Iterable[str]) -> None:
    """Those that sleep fall due, so that a server wakes them and they pay what they owe."""
    for room_id in room_ids:
        await database.execute(
            "UPDATE rooms SET due_ms = tick_time_ms WHERE id = $1 AND due_ms IS NOT NULL", room_id
        )
