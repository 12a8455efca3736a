"""Turns what a room has done since its last commit into the next one. No I/O and no clock."""

import logging
from collections.abc import Sequence

from msgspec import Raw, Struct, json

from relica.durable.packing import pack
from relica.durable.payout import Payout, settle_all
from relica.durable.run import JOIN, LEAVE, Order, Phase, Run
from relica.sim import Command, Event, Refused
from relica.store.records import Checkpoint, EntryKind, JournalEntry, RoomCommit, Status

logger = logging.getLogger("relica.durable")


class Stamp(Struct, frozen=True):
    """What all the commits of one transaction share."""

    owner: str
    zero_ms: float
    ms_per_tick: float
    checkpoint_ticks: int

    def wall_ms(self, run: Run, tick: int) -> int:
        return round(self.zero_ms + (run.origin + tick) * self.ms_per_tick)


class Applied(Struct):
    """Commands that wait for their commit, and what it takes to undo them."""

    orders: list[tuple[Order, list[Event]]]
    entries: list[JournalEntry]
    snapshot: bytes
    effects: Sequence[Event]
    notes: Sequence[JournalEntry]
    players: tuple[str, ...]

    def undo(self, run: Run) -> None:
        run.sim = run.rules.restore(self.snapshot)
        run.effects, run.notes, run.players = self.effects, self.notes, self.players


class Draft(Struct):
    run: Run
    commit: RoomCommit
    applied: Applied | None


def start_entry(run: Run) -> JournalEntry:
    detail = {"engine_version": run.sim.engine_version, "catalog": run.rules.catalog_hash}
    return JournalEntry(run.sim.tick, EntryKind.START, detail, pack(run.sim.snapshot_json()))


def draft_commit(run: Run, stamp: Stamp) -> Draft | None:
    """None if there is nothing to write. If it raises, the room must be reloaded."""
    caught_up = run.phase is Phase.PLAYING
    applied = _apply_orders(run) if run.orders and caught_up and not run.next_rules else None
    switching = caught_up and run.next_rules is not None
    checkpoint_due = run.sim.tick >= run.checkpoint_tick
    if not (applied or run.effects or run.notes or switching or checkpoint_due):
        return None
    if run.commit_number == 0 and not applied:
        return None  # Its first join was refused, so the room never comes to be.

    sim = run.sim
    commit = RoomCommit(
        run.id,
        run.epoch,
        run.commit_number + 1,
        sim.tick,
        sim.seq,
        stamp.wall_ms(run, sim.tick),
        sim.version,
        stamp.owner,
    )
    if run.effects:
        _settle(run, commit, stamp)
    if switching:
        _switch_catalog(run)
    commit.journal, run.notes = run.notes, ()
    if applied:
        _add_orders(run, commit, applied)
    # Recovery has no input to replay, because whatever is not a tick comes with a checkpoint.
    if checkpoint_due or commit.journal or commit.released:
        add_checkpoint(run, commit, stamp)
    if not run.players:
        commit.status = Status.FINISHED
    if applied:
        run.orders = ()
    return Draft(run, commit, applied)


def _settle(run: Run, commit: RoomCommit, stamp: Stamp) -> None:
    room_id = run.id
    payout = settle_all(run.rules.game.settle, run.effects, Payout(room_id, run.rules.catalog))
    run.effects = ()
    commit.credits = [
        (room_id, player, name, amount) for (player, name), amount in payout._credits.items()
    ]
    if payout._items:
        commit.items = [
            (item_id, player, room_id, effect[2], stamp.wall_ms(run, effect[1]), data)
            for item_id, player, effect, data in payout._items
        ]
    commit.statements = payout._statements
    if payout._released:
        commit.released = payout._released
        run.players = tuple(player for player in run.players if player not in payout._released)


def add_checkpoint(run: Run, commit: RoomCommit, stamp: Stamp) -> None:
    sim = run.sim
    players = json.encode(run.players).decode()
    state = pack(sim.snapshot_json())
    commit.checkpoint = Checkpoint(sim.engine_version, run.rules.catalog_hash, players, state)
    run.checkpoint_tick = sim.tick + stamp.checkpoint_ticks


def _switch_catalog(run: Run) -> None:
    rules, run.next_rules = run.next_rules or run.rules, None
    try:
        run.sim = rules.restore(run.sim.snapshot_json())
    except Exception as error:
        logger.warning("room %s keeps its old catalog: %r", run.id, error)
        return
    run.rules = rules
    run.notes = [*run.notes, JournalEntry(run.sim.tick, EntryKind.CATALOG, rules.catalog_hash)]


def _check_seat(run: Run, command: Command) -> None:
    seated = command.player in run.players
    if command.name != JOIN:
        if not seated:
            raise Refused("not_seated", "this player has no seat in the room")
    elif seated:
        raise Refused("already_seated", "this player has a seat in the room already")
    elif len(run.players) >= run.rules.game.max_players:
        raise Refused("room_full", "the room is full")


def _apply_orders(run: Run) -> Applied | None:
    applied = Applied([], [], run.sim.snapshot_json(), run.effects, run.notes, run.players)
    before = applied.snapshot
    for order in run.orders:
        if order.done and order.done.cancelled():
            continue
        command, as_json = order.command, json.encode(order.command)
        try:
            _check_seat(run, command)
            # The room gets what a replay will get: the journal's text, read back.
            events = run.sim.apply(Command(*json.decode(as_json)))
            before = run.sim.snapshot_json()
        except Exception as error:
            run.sim = run.rules.restore(before)
            order.fail(error)
            continue
        applied.orders.append((order, events))
        applied.entries.append(JournalEntry(run.sim.tick, EntryKind.COMMAND, Raw(as_json)))
        run.effects = [*run.effects, *(event for event in events if event[0] in run.sim.effects)]
        if command.name == JOIN:
            run.players = (*run.players, command.player)
        elif command.name == LEAVE:
            run.players = tuple(player for player in run.players if player != command.player)
    if applied.orders:
        return applied
    run.orders = ()
    return None


def _add_orders(run: Run, commit: RoomCommit, applied: Applied) -> None:
    orders = [order for order, _ in applied.orders]
    commit.journal = [*commit.journal, *applied.entries]
    commit.changes = [order.change for order in orders if order.change]
    leavers = (order.command.player for order in orders if order.command.name == LEAVE)
    commit.released = [*commit.released, *leavers]
    if commit.number == 1:
        commit.founding = (run.rules.game.name, run.options)
