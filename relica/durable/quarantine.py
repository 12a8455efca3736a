"""Sets aside a room that keeps raising: pays what can be paid, frees its seats, keeps the cause."""

import logging
import traceback
from collections.abc import Callable

from relica.durable.drafting import Stamp, draft_commit
from relica.durable.packing import pack
from relica.durable.probation import UNPLAYABLE_AT_CRASHES
from relica.durable.recovery import Recovery
from relica.durable.run import LEAVE, Order
from relica.durable.writer import Writer
from relica.sim import Command
from relica.store import Database, StoreUnavailable
from relica.store.records import Checkpoint, EntryKind, JournalEntry, RoomCommit, SavedRoom, Status
from relica.store.rooms import read_seated

logger = logging.getLogger("relica.durable")


class Quarantine:
    def __init__(
        self, database: Database, recovery: Recovery, writer: Writer, stamp: Callable[[], Stamp]
    ) -> None:
        self._database = database
        self._recovery = recovery
        self._writer = writer
        self._stamp = stamp

    async def set_aside(
        self, saved: SavedRoom, checkpoint: Checkpoint | None, error: Exception, fault_tick: int
    ) -> None:
        """Players leave by the game's own rules if they can, so that what they brought returns."""
        logger.error(
            "room %s is set aside; see `relica replay %s --fault`",
            saved.id,
            saved.id,
            exc_info=error,
        )
        report = {"error": "".join(traceback.format_exception(error)), "tick": fault_tick}
        seated = await read_seated(self._database, saved.id)
        playable = saved.crashes < UNPLAYABLE_AT_CRASHES
        for last_good_tick in (fault_tick - 1, saved.tick) if playable else ():
            try:
                commit = await self._leave_at(saved, checkpoint, last_good_tick, report)
            except StoreUnavailable:
                raise
            except Exception as again:
                logger.warning("room %s cannot end at tick %d: %r", saved.id, last_good_tick, again)
                continue
            if not isinstance(await self._write(commit, seated), Exception):
                return
        await self._write(_unpaid(saved, checkpoint, report), seated)

    async def _leave_at(
        self, saved: SavedRoom, checkpoint: Checkpoint | None, tick: int, report: dict[str, object]
    ) -> RoomCommit:
        run = await self._recovery.restore(saved, checkpoint)
        run.next_rules = None
        run.effects = await self._recovery.play_to(run.sim, tick)
        detail = {**report, "catalog": run.rules.catalog_hash}
        state = pack(run.sim.snapshot_json())
        run.notes = [*run.notes, JournalEntry(run.sim.tick, EntryKind.FAULT, detail, state)]
        run.orders = [Order(Command(LEAVE, player)) for player in run.players]
        draft = draft_commit(run, self._stamp())
        assert draft, "a note always makes a commit"
        return draft.commit

    async def _write(self, commit: RoomCommit, seated: tuple[str, ...]) -> object:
        commit.status, commit.released = Status.SET_ASIDE, seated
        return (await self._writer.write([commit]))[0]


def _unpaid(
    saved: SavedRoom, checkpoint: Checkpoint | None, report: dict[str, object]
) -> RoomCommit:
    detail = {**report, "catalog": checkpoint and checkpoint.catalog_hash}
    state = checkpoint.state if checkpoint else None
    return RoomCommit(
        saved.id,
        saved.epoch,
        saved.commit_number + 1,
        saved.tick,
        saved.seq,
        saved.tick_time_ms,
        saved.state_version,
        saved.owner,
        journal=[JournalEntry(saved.tick, EntryKind.FAULT, detail, state)],
    )
