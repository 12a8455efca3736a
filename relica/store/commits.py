"""The transaction that pays many rooms at once.

It locks the players that it changes, moves each room's commit number on, and then writes in this
order: saves and journals, what rooms pay, deals, freed seats, errands, and the game's own SQL.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress, groupby
from operator import attrgetter, itemgetter

from msgspec.structs import astuple

from relica.sim import Refused
from relica.store import outbox
from relica.store.database import Batch, Database, Row, Transaction, json_text
from relica.store.deals import Deal
from relica.store.ledger import ADD_TO_LEDGER
from relica.store.records import EntryKind, RoomCommit, Status, Verdict
from relica.store.scores import END_SCORED_STRETCH, add_scores
from relica.store.seats import release_seats
from relica.store.trades import DealDesk

_FOUND = Batch(
    "id text, game text, options text, epoch bigint, home text",
    """INSERT INTO rooms (id, game, options, epoch, home, status, owner, state_version,
                          commit_number, tick, seq, tick_time_ms)
    SELECT *, '', '', 0, 0, 0, 0, 0 FROM {batch} WHERE true
    ON CONFLICT DO NOTHING""",
)
_COMPARE_AND_SET = Batch(
    "room text, epoch bigint, number bigint, tick bigint, seq bigint, time_ms bigint,"
    " version bigint, release_number bigint, owner text, status text, due_ms bigint, lane bigint,"
    " vacancy bigint, crashes bigint, home text, seen_tick bigint, ended_ms bigint",
    """UPDATE rooms SET commit_number = batch.number, tick = batch.tick, seq = batch.seq,
        tick_time_ms = batch.time_ms, state_version = batch.version, owner = batch.owner,
        release_number = batch.release_number, status = batch.status, due_ms = batch.due_ms,
        lane = batch.lane, vacancy = batch.vacancy, crashes = batch.crashes,
        vacancy_ms = CASE WHEN batch.vacancy IS NOT NULL THEN batch.time_ms END,
        home = batch.home, seen_tick = batch.seen_tick, ended_ms = batch.ended_ms
    FROM {batch}
    WHERE rooms.id = batch.room AND rooms.epoch = batch.epoch
        AND rooms.commit_number = batch.number - 1
    RETURNING id""",
)
_room_columns = attrgetter(
    *("room_id", "epoch", "number", "tick", "seq", "tick_time_ms", "state_version"),
    *("release_number", "owner", "status", "due_ms", "lane", "vacancy", "crashes"),
    *("home", "seen_tick"),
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
    "room text, id text, detail text, paused_ms bigint",
    """INSERT INTO relica_faults SELECT * FROM {batch} WHERE true
    ON CONFLICT (room_id) DO UPDATE
    SET id = excluded.id, detail = excluded.detail, paused_ms = excluded.paused_ms""",
)
_GIVE_ITEMS = Batch(
    "id text, player text, room text, seq bigint, found_ms bigint, data text",
    "INSERT INTO items (id, player_id, source, seq, found_ms, data) SELECT * FROM {batch}",
)
_PAID_IN_STRETCH = Batch(
    "room text",
    """SELECT source, player_id, name, amount, opening FROM {batch}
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
        desk, admitted = None, commits
        if changing_players := [c for c in commits if c.deals or c.released]:
            deals = [deal for c in changing_players for deal in c.deals]
            desk = await DealDesk.open(transaction, deals, _leavers(changing_players))
            admitted = [c for c in commits if all(map(desk.admits, c.deals))]
        passed = await _compare_and_set(transaction, admitted, now_ms)
        await _write(transaction, desk, passed, (), now_ms)
        verdicts = [Verdict.APPLIED] * len(commits)
        if len(passed) < len(commits):
            verdicts = await _explain(transaction, commits, admitted)
    return verdicts


async def commit_deals(database: Database, deals: Sequence[Deal], now_ms: int) -> list[bool]:
    """Deals that involve no room. False means that one of its players changed meanwhile."""
    async with database.transaction() as transaction:
        desk = await DealDesk.open(transaction, deals)
        admitted = list(map(desk.admits, deals))
        await _write(transaction, desk, (), list(compress(deals, admitted)), now_ms)
    return admitted


class _Outdated(Exception):
    """Undoes a transaction."""


async def commit_jointly(
    database: Database, deal: Deal, commits: Sequence[RoomCommit], now_ms: int
) -> bool:
    """All of the rooms and the deal, or with False none. It must not be sent again."""
    with suppress(_Outdated):
        async with database.transaction() as transaction:
            desk = await DealDesk.open(transaction, [deal], _leavers(commits))
            if not desk.admits(deal):
                raise _Outdated
            if len(await _compare_and_set(transaction, commits, now_ms)) < len(commits):
                raise _Outdated
            await _write(transaction, desk, commits, [deal], now_ms)
        return True
    return False


def _leavers(commits: Sequence[RoomCommit]) -> list[str]:
    return [player for commit in commits for player in commit.released]


async def _compare_and_set(
    transaction: Transaction, commits: Sequence[RoomCommit], now_ms: int
) -> Sequence[RoomCommit]:
    """Gives the commits whose rooms were where they expected."""
    new, rows = [], []
    for c in commits:
        if c.founding:
            new.append((c.room_id, c.game, c.founding, c.epoch, c.home))
        rows.append((*_room_columns(c), now_ms if c.status == Status.FINISHED else None))
    if new:  # In the order of their names, for which two transactions may race.
        await transaction.execute_batch(_FOUND, sorted(new, key=lambda row: (row[4] or "", row[1])))
    moved = set(map(itemgetter(0), await transaction.fetch_batch(_COMPARE_AND_SET, rows)))
    return [c for c in commits if c.room_id in moved]


async def _explain(
    transaction: Transaction, commits: Sequence[RoomCommit], admitted: Sequence[RoomCommit]
) -> list[Verdict]:
    """From where each room is now. One that is at its commit has had it, now or before."""
    rows = await transaction.fetch_batch(_POSITIONS, [(commit.room_id,) for commit in commits])
    positions = {room_id: (epoch, number) for room_id, epoch, number in rows}
    tried, verdicts = {commit.room_id for commit in admitted}, []
    for c in commits:
        position = positions.get(c.room_id)
        if position == (c.epoch, c.number):
            verdicts.append(Verdict.APPLIED)
        elif c.founding is not None:
            verdicts.append(Verdict.CONFLICT if position is None else Verdict.FENCED)
        else:
            is_outdated = c.room_id not in tried and position == (c.epoch, c.number - 1)
            verdicts.append(Verdict.CONFLICT if is_outdated else Verdict.FENCED)
    return verdicts


async def _write(
    transaction: Transaction,
    desk: DealDesk | None,
    commits: Sequence[RoomCommit],
    loose_deals: Sequence[Deal],
    now_ms: int,
) -> None:
    """There is a `desk` if there are deals."""
    await _write_history(transaction, commits, now_ms)
    if paying := [c for c in commits if c.credits or c.items or c.scores]:
        await _pay(transaction, paying)
    deals = await desk.write(commits, loose_deals, now_ms) if desk else ()
    if leavers := [(player, c.room_id) for c in commits for player in c.released]:
        await release_seats(transaction, leavers)
    # After the seats, so that a message for a player finds the room that this commit gave it.
    if errands := [(c.game, c.room_id, errand) for c in commits for errand in c.errands]:
        await outbox.post(transaction, errands, now_ms)
    if any(map(attrgetter("statements"), (*commits, *deals))):
        await _run_game_sql(transaction, commits, deals)


async def _write_history(
    transaction: Transaction, commits: Sequence[RoomCommit], now_ms: int
) -> None:
    saves, faults, restarting = [], [], []
    for c in commits:
        if c.save:
            saves.append((c.room_id, *astuple(c.save)))
        if c.fault:
            faults.append((c.room_id, c.fault.id, json_text(c.fault), c.fault.paused_ms))
        # A start leads its commit, so it is ahead of the payments.
        if c.number > 1 and c.journal and c.journal[0].kind == EntryKind.START:
            restarting.append(c)
    await transaction.execute_batch(_SAVE, saves)
    await transaction.execute_batch(_RECORD_FAULTS, faults)
    paid = await _end_stretches(transaction, restarting) if restarting else {}
    entries = []
    for c in commits:
        for place, entry in enumerate(c.journal):
            what = entry.tick, entry.kind, json_text(entry.detail), entry.state
            ended = (now_ms, json_text(paid.pop(c.room_id))) if c.room_id in paid else (None, None)
            entries.append((c.room_id, c.number, place, *what, *ended))
    await transaction.execute_batch(_JOURNAL, entries)


async def _end_stretches(
    transaction: Transaction, commits: Sequence[RoomCommit]
) -> dict[str, list[Row]]:
    """What each of the rooms paid in the stretch that ends."""
    paid: dict[str, list[Row]] = {commit.room_id: [] for commit in commits}
    rooms = [(room_id,) for room_id in paid]
    for room_id, *key, amount, opening in await transaction.fetch_batch(_PAID_IN_STRETCH, rooms):
        paid[room_id].append((*key, int(amount) - int(opening)))
    await transaction.execute_batch(_END_STRETCH, rooms)
    ends = [(commit.room_id, commit.journal[0].detail["seq"]) for commit in commits]
    await transaction.execute_batch(END_SCORED_STRETCH, ends)
    return paid


async def _pay(transaction: Transaction, commits: Sequence[RoomCommit]) -> None:
    if outsiders := [player for c in commits for player in c.outsiders]:
        await require_players(transaction, outsiders)
    await transaction.execute_batch(ADD_TO_LEDGER, [row for c in commits for row in c.credits])
    await transaction.execute_batch(_GIVE_ITEMS, [item for c in commits for item in c.items])
    await add_scores(transaction, [(c.room_id, c.scores) for c in commits if c.scores])


async def require_players(reads: Transaction, payees: Iterable[str]) -> None:
    for (player,) in await reads.fetch_batch(_UNKNOWN_PLAYERS, [(one,) for one in payees]):
        raise LookupError(f"settle pays {player!r}, which is not the id of any player")


async def _run_game_sql(
    transaction: Transaction, commits: Sequence[RoomCommit], deals: Sequence[Deal]
) -> None:
    """Last in a transaction, which then waits for no other lock of Relica's."""
    of_effects = [statement for commit in commits for statement in commit.statements]
    of_trades = [statement for deal in deals for statement in deal.statements]
    await transaction.lock_game_tables(alone=bool(of_trades))
    for sql, alike in groupby(of_effects, itemgetter(0)):
        await transaction.execute_payouts(sql, [params for _, params in alike])
    for statement in of_trades:
        touched = await transaction.execute_payouts(statement.sql, [statement.params])
        if statement.refusal and not touched:
            raise Refused(statement.refusal)
