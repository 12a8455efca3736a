"""The transaction that pays many rooms at once."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter

from msgspec.structs import astuple

from relica.store.database import Batch, Database, Row, Transaction, json_text
from relica.store.ledger import ADD_TO_LEDGER
from relica.store.records import EntryKind, PlayerChange, RoomCommit, Status, Verdict
from relica.store.trades import apply_changes, lock_and_check

_FOUND = Batch(
    "id text, game text, options text, epoch bigint",
    """INSERT INTO rooms (id, game, options, epoch, status, owner, state_version, commit_number,
                          tick, seq, tick_time_ms)
    SELECT id, game, options, epoch, '', '', 0, 0, 0, 0, 0 FROM {batch} WHERE true
    ON CONFLICT DO NOTHING""",
)
_COMPARE_AND_SET = Batch(
    "room text, epoch bigint, number bigint, tick bigint, seq bigint, time_ms bigint,"
    " version bigint, release_number bigint, owner text, status text, due_ms bigint, lane bigint,"
    " vacancy bigint, crashes bigint, ended_ms bigint",
    """UPDATE rooms SET commit_number = batch.number, tick = batch.tick, seq = batch.seq,
        tick_time_ms = batch.time_ms, state_version = batch.version, owner = batch.owner,
        release_number = batch.release_number, status = batch.status, due_ms = batch.due_ms,
        lane = batch.lane, vacancy = batch.vacancy, crashes = batch.crashes,
        vacancy_ms = CASE WHEN batch.vacancy IS NOT NULL THEN batch.time_ms END,
        ended_ms = batch.ended_ms
    FROM {batch}
    WHERE rooms.id = batch.room AND rooms.epoch = batch.epoch
        AND rooms.commit_number = batch.number - 1
    RETURNING id""",
)
_room_columns = attrgetter(
    *("room_id", "epoch", "number", "tick", "seq", "tick_time_ms", "state_version"),
    *("release_number", "owner", "status", "due_ms", "lane", "vacancy", "crashes"),
)
_POSITIONS = Batch(
    "room text", "SELECT id, epoch, commit_number FROM {batch} JOIN rooms ON id = batch.room"
)
_UNKNOWN_PLAYERS = Batch(
    "player text",
    "SELECT player FROM {batch} WHERE NOT EXISTS (SELECT 1 FROM players WHERE id = batch.player)",
)
_SAVE = Batch(
    "room text, rules text, catalog_hash text, players text, state bytea, stretch_ms bigint",
    """INSERT INTO relica_saves (room_id, rules, catalog_hash, players, state, stretch_ms)
    SELECT * FROM {batch} WHERE true
    ON CONFLICT (room_id) DO UPDATE SET rules = excluded.rules, players = excluded.players,
        catalog_hash = excluded.catalog_hash, state = excluded.state,
        stretch_ms = excluded.stretch_ms""",
)
_JOURNAL = Batch(
    "room text, number bigint, place bigint, tick bigint, kind text, detail text, state bytea,"
    " ended_ms bigint, paid text",
    "INSERT INTO journal SELECT * FROM {batch}",
)
_RECORD_FAULTS = Batch(
    "room text, id text, detail text",
    """INSERT INTO relica_faults SELECT * FROM {batch} WHERE true
    ON CONFLICT (room_id) DO UPDATE SET id = excluded.id, detail = excluded.detail""",
)
_GIVE_ITEMS = Batch(
    "id text, player text, room text, seq bigint, found_ms bigint, data text",
    "INSERT INTO items (id, player_id, source, seq, found_ms, data) SELECT * FROM {batch}",
)
_TAKE_SEATS = Batch(
    "player text, room text",
    "UPDATE players SET room_id = batch.room FROM {batch} WHERE id = batch.player",
)
_RELEASE_SEATS = Batch(
    "player text, room text",
    """UPDATE players SET room_id = NULL, revision = revision + 1 FROM {batch}
    WHERE id = batch.player AND room_id = batch.room""",
)
_PAID_IN_STRETCH = Batch(
    "room text",
    """SELECT source, player_id, name, amount - opening FROM {batch}
    JOIN ledger ON source = batch.room WHERE amount <> opening""",
)
_END_STRETCH = Batch(
    "room text", "UPDATE ledger SET opening = amount FROM {batch} WHERE source = batch.room"
)


async def commit_rooms(
    database: Database, commits: Sequence[RoomCommit], now_ms: int
) -> list[Verdict]:
    """Write each room whole or not at all. Sending the same commits again is always safe."""
    async with database.transaction() as transaction:
        conflicted = set()
        if changes := _changes_in(commits):
            current = await lock_and_check(transaction, [change for change, _ in changes])
            conflicted = {room for (_, room), ok in zip(changes, current, strict=True) if not ok}
        passed = await _compare_and_set(
            transaction, [commit for commit in commits if commit.room_id not in conflicted], now_ms
        )
        await _pay(transaction, [commit for commit in commits if commit.room_id in passed], now_ms)
        others = [(commit.room_id,) for commit in commits if commit.room_id not in passed]
        positions = {
            room_id: (epoch, number)
            for room_id, epoch, number in await transaction.fetch_batch(_POSITIONS, others)
        }
    return [
        Verdict.APPLIED
        if commit.room_id in passed
        else _explain(commit, positions.get(commit.room_id), commit.room_id in conflicted)
        for commit in commits
    ]


def _changes_in(commits: Sequence[RoomCommit]) -> list[tuple[PlayerChange, str]]:
    return [(change, commit.room_id) for commit in commits for change in commit.changes]


def _explain(commit: RoomCommit, position: tuple[int, int] | None, conflicted: bool) -> Verdict:
    if position == (commit.epoch, commit.number):
        return Verdict.APPLIED
    untouched = None if commit.founding else (commit.epoch, commit.number - 1)
    return Verdict.CONFLICT if conflicted and position == untouched else Verdict.FENCED


async def _compare_and_set(
    transaction: Transaction, commits: Sequence[RoomCommit], now_ms: int
) -> set[str]:
    await transaction.execute_batch(
        _FOUND, [(c.room_id, *c.founding, c.epoch) for c in commits if c.founding]
    )
    rows = [(*_room_columns(c), now_ms if c.status == Status.FINISHED else None) for c in commits]
    return {row[0] for row in await transaction.fetch_batch(_COMPARE_AND_SET, rows)}


async def require_players(reads: Transaction, payees: Iterable[str]) -> None:
    for (player,) in await reads.fetch_batch(_UNKNOWN_PLAYERS, [(one,) for one in payees]):
        raise LookupError(f"settle pays {player!r}, which is not the id of any player")


async def _pay(transaction: Transaction, commits: Sequence[RoomCommit], now_ms: int) -> None:
    if outsiders := [player for c in commits for player in c.outsiders]:
        await require_players(transaction, outsiders)
    await _write_history(transaction, commits, now_ms)
    await transaction.execute_batch(
        ADD_TO_LEDGER, [credit for c in commits for credit in c.credits]
    )
    await transaction.execute_batch(_GIVE_ITEMS, [item for c in commits for item in c.items])
    statements = (statement for commit in commits for statement in commit.statements)
    for sql, alike in groupby(statements, itemgetter(0)):
        await transaction.execute_payouts(sql, [params for _, params in alike])

    if changes := _changes_in(commits):
        await apply_changes(transaction, changes, now_ms)
        seats = [(change.player_id, room) for change, room in changes if change.takes_seat]
        await transaction.execute_batch(_TAKE_SEATS, seats)
    await transaction.execute_batch(
        _RELEASE_SEATS, [(player, c.room_id) for c in commits for player in c.released]
    )


async def _write_history(
    transaction: Transaction, commits: Sequence[RoomCommit], now_ms: int
) -> None:
    await transaction.execute_batch(
        _SAVE, [(c.room_id, *astuple(c.save)) for c in commits if c.save]
    )
    await transaction.execute_batch(
        _RECORD_FAULTS, [(c.room_id, c.fault.id, json_text(c.fault)) for c in commits if c.fault]
    )
    # A start leads its commit, so it is ahead of the payments.
    starting = [c for c in commits if c.journal and c.journal[0].kind == EntryKind.START]
    ending = [c.room_id for c in starting if c.number > 1]
    paid = await _end_stretches(transaction, ending) if ending else {}
    entries = [
        (
            *(
                c.room_id,
                c.number,
                place,
                entry.tick,
                entry.kind,
                json_text(entry.detail),
                entry.state,
            ),
            *((now_ms, json_text(paid.pop(c.room_id))) if c.room_id in paid else (None, None)),
        )
        for c in commits
        for place, entry in enumerate(c.journal)
    ]
    await transaction.execute_batch(_JOURNAL, entries)


async def _end_stretches(transaction: Transaction, room_ids: list[str]) -> dict[str, list[Row]]:
    """What each of the rooms paid in the stretch that ends."""
    paid: dict[str, list[Row]] = {room_id: [] for room_id in room_ids}
    rooms = [(room_id,) for room_id in paid]
    for room_id, *amount in await transaction.fetch_batch(_PAID_IN_STRETCH, rooms):
        paid[room_id].append(amount)
    await transaction.execute_batch(_END_STRETCH, rooms)
    return paid
