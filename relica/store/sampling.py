"""Reading the rooms that have not finished, all or a sample, also from before the second step."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Collection, Sequence
from itertools import chain, islice, zip_longest

from relica.store.database import Batch, Database, Row
from relica.store.migrations import stored_version
from relica.store.records import UNKNOWN_RULES, Save, SavedRoom, StoredRoom
from relica.store.rooms import ROOM_COLUMNS, with_saves

_LISTED = 5000
_READ_TOGETHER = 50

_KINDS = """SELECT id, game, status, state_version, catalog_hash, {rules}
    FROM rooms LEFT JOIN {saves} ON room_id = id
    WHERE id > $1 AND status NOT IN ('finished', 'set_aside') ORDER BY id LIMIT $2"""
_ROOMS = Batch(
    "room text",
    f"""SELECT {ROOM_COLUMNS} FROM {{batch}}
    JOIN rooms ON id = batch.room WHERE status <> 'finished'""",
)
_COLUMNS_AT_STEP_1 = ROOM_COLUMNS.replace("release_number, home, seen_tick", "0, NULL, tick")
_ROOMS_AT_STEP_1 = Batch(
    "room text",
    f"""SELECT catalog_hash, players, state, {_COLUMNS_AT_STEP_1}
    FROM {{batch}} JOIN rooms ON id = batch.room LEFT JOIN checkpoints ON room_id = id
    WHERE status IN ('playing', 'idle')""",
)


class UnfinishedRooms:
    """Each page is read by itself, so no transaction stays open beside a live server."""

    def __init__(self, database: Database, *, is_at_step_1: bool) -> None:
        self.is_at_step_1 = is_at_step_1
        self._database = database

    @classmethod
    async def of(cls, database: Database) -> "UnfinishedRooms":
        async with database.snapshot() as reads:
            return cls(database, is_at_step_1=await stored_version(reads, "relica") == 1)

    async def survey(self, games: Collection[str], size: int) -> tuple[Counter[str], list[str]]:
        """How many rooms each game has, and a sample of every kind.

        Rooms of one kind share a game, status, state version, catalog and rules. The sample has
        one of each kind even if that is more than `size`, and is the same each time."""
        counts: Counter[str] = Counter()
        kinds: dict[tuple[object, ...], list[str]] = defaultdict(list)
        async for page in self._pages():
            for room_id, game, *kind in page:
                counts[game] += 1
                if game in games and len(alike := kinds[game, *kind]) < size:
                    alike.append(room_id)
        in_turn = filter(None, chain.from_iterable(zip_longest(*kinds.values())))
        return counts, list(islice(in_turn, max(size, len(kinds))))

    async def every(self, games: Collection[str]) -> AsyncIterator[StoredRoom]:
        async for page in self._pages():
            async for room in self.read([row[0] for row in page if row[1] in games]):
                yield room

    async def read(self, room_ids: Sequence[str]) -> AsyncIterator[StoredRoom]:
        """One that has finished meanwhile is left out."""
        for first in range(0, len(room_ids), _READ_TOGETHER):
            ids = [(room_id,) for room_id in room_ids[first : first + _READ_TOGETHER]]
            async with self._database.snapshot() as reads:
                if self.is_at_step_1:
                    rooms = [
                        _upgraded(*row) for row in await reads.fetch_batch(_ROOMS_AT_STEP_1, ids)
                    ]
                else:
                    rooms = await with_saves(reads, await reads.fetch_batch(_ROOMS, ids))
            for room in rooms:
                yield room

    async def _pages(self) -> AsyncIterator[list[Row]]:
        saves, rules = (
            ("checkpoints", "engine_version") if self.is_at_step_1 else ("relica_saves", "rules")
        )
        sql, last = _KINDS.format(saves=saves, rules=rules), ""
        while True:
            async with self._database.snapshot() as reads:
                page = await reads.fetch(sql, last, _LISTED)
            if not page:
                return
            yield page
            last = page[-1][0]


def _upgraded(catalog_hash: str, players: str, state: bytes | None, *row: Row) -> StoredRoom:
    save = None if state is None else Save(UNKNOWN_RULES, catalog_hash, players, state, 0)
    return StoredRoom(SavedRoom(*row), save)
