"""What an audit reads, a page at a time."""

from collections.abc import AsyncIterator
from contextlib import suppress

from msgspec import DecodeError, Struct

from relica.store.database import Batch, Database, Row, Transaction
from relica.store.ledger import FROM_ROOM, named_after
from relica.store.records import OUTSIDE_ROOMS, EntryKind, JournalEntry, Save, SavedRoom
from relica.store.rooms import ROOM_COLUMNS, read_journals, with_saves
from relica.store.scores import SCORE_COLUMNS

_PAGE = 200

_EARNINGS = Batch(
    "room text",
    "SELECT source, player_id, name, amount, opening FROM {batch} JOIN ledger ON source = room",
)
_SCORES = Batch(
    "room text",
    f"SELECT source, end_seq, {SCORE_COLUMNS} FROM {{batch}} JOIN relica_scores ON source = room",
)
_SEATED = Batch(
    "room text", "SELECT room_id, player_id FROM {batch} JOIN relica_seats ON room_id = room"
)
_ROOM_ITEMS = Batch(
    "room text",
    f"""SELECT source, id, COALESCE(finder, player_id), seq, data
    FROM {{batch}} JOIN items ON {FROM_ROOM}""",
)
_ERRANDS = [
    Batch("room text", f"SELECT source, id, seq, body FROM {{batch}} JOIN {table} ON {FROM_ROOM}")
    for table in ("relica_messages", "relica_jobs")
]
_DELIVERED = Batch(
    "room text",
    """SELECT room_id, id, delivered_tick FROM {batch}
    JOIN relica_messages ON room_id = room AND delivered_tick IS NOT NULL""",
)
_UNDELIVERED = Batch(
    "room text, message text",
    """SELECT room, id FROM {batch} JOIN relica_messages ON id = message
    WHERE room_id <> room OR delivered_tick IS NULL""",
)
_LEDGER = Batch(
    "player text",
    """SELECT player_id, source, name, amount, opening
    FROM {batch} JOIN ledger ON player_id = player""",
)
_TRADES = Batch(
    "player text",
    """SELECT player_id, revision, balances, spent_items, details
    FROM {batch} JOIN trades ON player_id = player""",
)
_PLAYER_ITEMS = Batch(
    "player text",
    """SELECT player_id, id, spent_in, gained_in, finder IS NOT NULL
    FROM {batch} JOIN items ON player_id = player""",
)


class StoredItem(Struct):
    """An item that fell in a room, whether or not it has been spent or given away since."""

    id: str
    player_id: str
    seq: int
    data: str


class HeldItem(Struct):
    """An item that is with a player, or that the player spent."""

    id: str
    spent_in: int | None
    gained_in: int | None
    has_moved: bool


class RoomEvidence(Struct):
    """One room's history, and what the database says that it paid."""

    room: SavedRoom
    save: Save | None
    journal: list[JournalEntry]
    earnings: dict[tuple[str, str], int] = {}
    openings: dict[tuple[str, str], int] = {}  # The part of each that ended stretches paid.
    items: list[StoredItem] = []
    scores: dict[int, list[Row]] = {}  # By the `end_seq` of their stretch.
    seated: set[str] = set()
    errands: list[tuple[str, int, str]] = []  # The id, seq and body of each message and job.
    delivered: dict[str, int] = {}  # The messages that it took, with their ticks.
    undelivered: list[str] = []  # Those in its journal that are on record as not taken by it.

    @property
    def id(self) -> str:
        return self.room.id

    @property
    def messages_taken(self) -> list[str]:
        """The ids in its journal. A damaged entry is the replay's to report."""
        details = (entry.detail for entry in self.journal if entry.kind == EntryKind.MESSAGE)
        return [str(detail[-1]) for detail in details if detail and isinstance(detail, list)]


class PlayerEvidence(Struct):
    """One player's holdings, and the trades that should account for them."""

    id: str
    balances: dict[str, int] = {}
    traded: dict[str, int] = {}
    trades: list[tuple[int, str, str, str | None]] = []  # revision, balances, spent items, details
    items: list[HeldItem] = []


async def room_evidence(database: Database, last: str = "") -> AsyncIterator[RoomEvidence]:
    """In the order of their ids, from the one after `last`."""
    while True:
        async with database.snapshot() as reads:
            sql = f"SELECT {ROOM_COLUMNS} FROM rooms WHERE id > $1 ORDER BY id LIMIT $2"
            rooms = await with_saves(reads, await reads.fetch(sql, last, _PAGE))
            journals = await _readable_journals(reads, [room.row.id for room in rooms])
            page = {
                room.row.id: RoomEvidence(room.row, room.save, journals.get(room.row.id, []))
                for room in rooms
            }
            ids = [(room_id,) for room_id in page]
            for source, player, name, amount, opening in await reads.fetch_batch(_EARNINGS, ids):
                page[source].earnings[player, name] = int(amount)
                page[source].openings[player, name] = int(opening)
            for room_id, player in await reads.fetch_batch(_SEATED, ids):
                page[room_id].seated.add(player)
            for source, *item in await reads.fetch_batch(_ROOM_ITEMS, ids):
                page[source].items.append(StoredItem(*item))
            for source, end_seq, *score in await reads.fetch_batch(_SCORES, ids):
                page[source].scores.setdefault(end_seq, []).append(score)
            await _read_errands(reads, page)
        if not page:
            return
        for evidence in page.values():
            yield evidence
        last = rooms[-1].row.id


async def _read_errands(reads: Transaction, page: dict[str, RoomEvidence]) -> None:
    ids = [(room_id,) for room_id in page]
    for batch in _ERRANDS:
        for source, errand_id, seq, body in await reads.fetch_batch(batch, ids):
            page[source].errands.append((errand_id, seq, body))
    for room_id, message_id, tick in await reads.fetch_batch(_DELIVERED, ids):
        page[room_id].delivered[message_id] = tick
    taken = [(room.id, message_id) for room in page.values() for message_id in room.messages_taken]
    for room_id, message_id in await reads.fetch_batch(_UNDELIVERED, taken):
        page[room_id].undelivered.append(message_id)


async def _readable_journals(reads: Transaction, ids: list[str]) -> dict[str, list[JournalEntry]]:
    """A damaged journal is left out, so that it does not stop the audit of the other rooms."""
    with suppress(DecodeError):
        return await read_journals(reads, ids)
    journals: dict[str, list[JournalEntry]] = {}
    for room_id in ids:
        with suppress(DecodeError):
            journals |= await read_journals(reads, [room_id])
    return journals


async def player_evidence(database: Database, last: str = "") -> AsyncIterator[PlayerEvidence]:
    while True:
        async with database.snapshot() as reads:
            sql = "SELECT id FROM players WHERE id > $1 ORDER BY id LIMIT $2"
            ids = await reads.fetch(sql, last, _PAGE)
            page = {player_id: PlayerEvidence(player_id) for (player_id,) in ids}
            for player, source, name, amount, opening in await reads.fetch_batch(_LEDGER, ids):
                page[player].balances[name] = page[player].balances.get(name, 0) + int(amount)
                if source == OUTSIDE_ROOMS:
                    page[player].traded[name] = int(amount) - int(opening)
            for player, revision, balances, spent, details in await reads.fetch_batch(_TRADES, ids):
                page[player].trades.append((revision, balances, spent, details))
            for player, *item in await reads.fetch_batch(_PLAYER_ITEMS, ids):
                page[player].items.append(HeldItem(*item))
        if not page:
            return
        for evidence in page.values():
            yield evidence
        last = ids[-1][0]


async def find_strays(database: Database) -> list[str]:
    """Holdings and seats that name a room which cannot account for them."""
    unknown = "source <> '' AND NOT EXISTS (SELECT 1 FROM rooms WHERE rooms.id = source)"
    async with database.snapshot() as reads:
        amounts = await reads.fetch(
            f"SELECT player_id, amount, name, source FROM ledger WHERE {unknown}"
        )
        items = await reads.fetch(f"SELECT player_id, id, source FROM items WHERE {unknown}")
        scores = await reads.fetch(
            f"SELECT player_id, score, board, source FROM relica_scores WHERE {unknown}"
        )
        # A room's items are found by their ids, so no replay would be compared with these.
        misnamed = await reads.fetch(
            f"""SELECT source, player_id, id FROM items
            WHERE source <> '' AND NOT ({named_after("source")})"""
        )
        seats = await reads.fetch(
            """SELECT player_id, room_id FROM relica_seats WHERE NOT EXISTS (
                SELECT 1 FROM rooms WHERE rooms.id = room_id AND ended_ms IS NULL)"""
        )
    return [
        *("player {} holds {} {} from {}, which is no room".format(*row) for row in amounts),
        *("player {} has item {} from {}, which is no room".format(*row) for row in items),
        *("player {} scored {} on {} in {}, which is no room".format(*row) for row in scores),
        *(
            "room {}: player {} has item {}, which a replay never gives".format(*r)
            for r in misnamed
        ),
        *("player {} has a seat in {}, which is not running".format(*row) for row in seats),
    ]


async def count_pruned(database: Database) -> tuple[int, int]:
    ((balances, items),) = await database.fetch(
        """SELECT (SELECT count(*) FROM ledger WHERE source = '' AND opening <> 0),
            (SELECT count(*) FROM items WHERE spent_in = 0 OR gained_in = 0
                OR (source = '' AND (gained_in IS NULL OR id LIKE '%:%')))"""
    )
    return balances, items


async def count_paused(database: Database) -> int:
    ((rooms,),) = await database.fetch("SELECT count(*) FROM rooms WHERE status = 'paused'")
    return int(rooms)
