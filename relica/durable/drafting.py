"""Turns what a room has done since its last commit into the next one. No I/O and no clock."""

import logging
from collections.abc import Sequence

from msgspec import Raw, Struct, json

from relica.durable.packing import pack
from relica.durable.payout import Payout, settle_all
from relica.durable.run import JOIN, LEAVE, CommandFailed, Order, Phase, Run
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

    snapshot: bytes
    effects: Sequence[Event]
    notes: Sequence[JournalEntry]
    players: tuple[str, ...]
    orders: list[tuple[Order, list[Event]]] = []
    entries: list[JournalEntry] = []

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
    switching = caught_up and run.next_rules is not None
    applied = None
    if run.orders and caught_up and not switching:
        applied = Applied(run.sim.snapshot_json(), run.effects, run.notes, run.players)
    payout = Payout(run.id, run.rules.catalog)
    earned, run.effects = run.effects, ()
    _settle(run, earned, payout)
    if applied and not _apply_orders(run, applied, payout):
        applied, run.orders = None, ()
    checkpoint_due = run.sim.tick >= run.checkpoint_tick
    if not (
        applied or (run.commit_number and (earned or run.notes or switching or checkpoint_due))
    ):
        return None

    commit = _commit_of(run, payout, stamp)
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


def _settle(run: Run, effects: Sequence[Event], payout: Payout) -> None:
    settle_all(run.rules.game.settle, effects, payout)
    if payout._released:
        run.players = tuple(player for player in run.players if player not in payout._released)


def _commit_of(run: Run, payout: Payout, stamp: Stamp) -> RoomCommit:
    room_id, sim = run.id, run.sim
    payees = {player for player, _ in payout._credits} | {item[1] for item in payout._items}
    return RoomCommit(
        room_id,
        run.epoch,
        run.commit_number + 1,
        sim.tick,
        sim.seq,
        stamp.wall_ms(run, sim.tick),
        sim.version,
        stamp.owner,
        credits=[(room_id, player, name, n) for (player, name), n in payout._credits.items()],
        items=[
            (item_id, player, room_id, effect[2], stamp.wall_ms(run, effect[1]), data)
            for item_id, player, effect, data in payout._items
        ],
        outsiders=tuple(payees.difference(run.players)),
        statements=payout._statements,
        released=payout._released,
    )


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
        run.outdated = True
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


def _apply_orders(run: Run, applied: Applied, payout: Payout) -> bool:
    """Say whether the room took any. One that it does not take leaves no trace."""
    before = applied.snapshot
    for order in run.orders:
        if order.done and order.done.cancelled():
            continue
        command = order.command
        try:
            _check_seat(run, command)
            # The room gets what a replay will get: the journal's text, read back.
            as_json = json.encode(command)
            events = run.sim.apply(Command(*json.decode(as_json)))
            # Tried apart first, so that one player's command cannot get the room set aside.
            effects = run.effects_among(events)
            settle_all(run.rules.game.settle, effects, Payout(run.id, run.rules.catalog))
            before = run.sim.snapshot_json()
        except Exception as error:
            run.sim = run.rules.restore(before)
            order.fail(error if isinstance(error, Refused) else CommandFailed.by(error))
            continue
        applied.orders.append((order, events))
        applied.entries.append(JournalEntry(run.sim.tick, EntryKind.COMMAND, Raw(as_json)))
        if command.name == JOIN:
            run.players = (*run.players, command.player)
        elif command.name == LEAVE:
            payout.release(command.player)
        _settle(run, effects, payout)
    return bool(applied.orders)


def _add_orders(run: Run, commit: RoomCommit, applied: Applied) -> None:
    commit.journal = [*commit.journal, *applied.entries]
    commit.changes = [order.change for order, _ in applied.orders if order.change]
    if commit.number == 1:
        commit.founding = (run.rules.game.name, run.options)
