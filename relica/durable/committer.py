"""Drafts the rooms that are due, writes them in one transaction, and acts on each verdict."""

import asyncio
from collections.abc import Callable

from relica._core.prefetch import prefetch
from relica.durable.clock import GameClock, Slicer
from relica.durable.drafting import Applied, Draft, Stamp, draft_commit
from relica.durable.outbox import BATCH_ROOMS, Outbox, Urgency
from relica.durable.roster import Roster
from relica.durable.run import CommandFailed, Conflict, Ending, Phase, Run
from relica.durable.scheduler import Scheduler
from relica.durable.stats import Stats
from relica.durable.writer import Writer
from relica.sim import FOREVER
from relica.store import StoreUnavailable
from relica.store.records import NOBODY, RoomCommit, Status, Verdict

_BATCH_ROWS = 8 * BATCH_ROOMS
_PREFETCHED = 16


class Committer:
    def __init__(
        self,
        roster: Roster,
        clock: GameClock,
        outbox: Outbox,
        scheduler: Scheduler,
        writer: Writer,
        stats: Stats,
        stamp: Callable[[], Stamp],
        on_fault: Callable[[Run, Exception], None],
    ) -> None:
        self._roster = roster
        self._clock = clock
        self._outbox = outbox
        self._scheduler = scheduler
        self._writer = writer
        self._stats = stats
        self._stamp = stamp
        self._on_fault = on_fault
        self._drafting = asyncio.Lock()

    async def commit_for_ever(self) -> None:
        """Several of these may run at once. A room is in one transaction at a time."""
        slicer = Slicer(self._clock)
        while True:
            async with self._drafting:
                await self._outbox.has_due.wait()
                slicer.restart()
                drafts = await self._draft_batch(slicer)
            if not drafts:
                continue
            verdicts = await self._writer.write([draft.commit for draft in drafts])
            for draft, verdict in zip(drafts, verdicts, strict=True):
                self._conclude(draft, verdict)

    async def _draft_batch(self, slicer: Slicer) -> list[Draft]:
        stamp = self._stamp()
        drafts: list[Draft] = []
        rows = 0
        while len(drafts) < BATCH_ROOMS and rows < _BATCH_ROWS and (run := self._outbox.take()):
            if len(drafts) % _PREFETCHED == 1:
                prefetch(self._outbox.upcoming(_PREFETCHED))
            rows += len(run.effects)
            try:
                if draft := self._draft(run, stamp):
                    drafts.append(draft)
            except Exception as error:
                self._on_fault(run, error)
            if slicer.spent():
                await slicer.breathe()
        return drafts

    def _draft(self, run: Run, stamp: Stamp) -> Draft | None:
        if run.orders or run.leaving:
            self._scheduler.sync(run)
        if run.phase > Phase.CATCHING_UP:
            return None
        if run.leaving:
            run.checkpoint_tick = 0
        draft = draft_commit(run, stamp)
        if draft is None:
            if run.commit_number == 0:
                self._roster.evict(run, Ending.FINISHED)
            elif run.orders and not run.phase:
                self._outbox.mark(run, Urgency.NOW)
            else:
                self._roster.offer_seats(run)
            return None
        commit = draft.commit
        if commit.checkpoint and not (run.phase or run.viewer or run.orders or commit.journal):
            self._rest_if_quiet(draft, stamp)
        if run.leaving:
            commit.owner = NOBODY
        if _is_last(commit):
            run.enter(Phase.CLOSING)
        elif commit.journal and not run.phase:
            run.enter(Phase.CONFIRMING)
        run.committing = True
        return draft

    def _rest_if_quiet(self, draft: Draft, stamp: Stamp) -> None:
        quiet_ticks = draft.run.sim.quiet_ticks()
        if quiet_ticks < FOREVER // 2:
            if quiet_ticks > stamp.checkpoint_ticks:
                self._scheduler.park(draft.run, quiet_ticks)
        elif draft.commit.status == Status.PLAYING:
            draft.commit.status = Status.IDLE

    def _conclude(self, draft: Draft, verdict: Verdict | Exception) -> None:
        run, applied = draft.run, draft.applied
        run.committing = False
        try:
            if verdict is Verdict.APPLIED:
                self._confirm(draft)
            elif verdict is Verdict.FENCED:
                self._roster.evict(run, Ending.MOVED)
            elif applied:
                self._take_back(run, applied)
            elif isinstance(verdict, Exception):
                raise verdict
        except Exception as error:
            self._on_fault(run, error)
        if applied:
            for order, _ in applied.orders if verdict is not Verdict.APPLIED else ():
                order.fail(_why_not(verdict))
            self._roster.offer_seats(run)
        if run.orders or run.leaving:
            run.urgency = Urgency.NOW
        if run.urgency:
            self._outbox.mark_again(run)

    def _confirm(self, draft: Draft) -> None:
        run, commit = draft.run, draft.commit
        run.commit_number = commit.number
        self._stats.room_commits += 1
        if commit.checkpoint:
            played, skipped = run.sim._take_tick_counts()
            self._stats.played_ticks += played
            self._stats.skipped_ticks += skipped
            self._stats.checkpoints += 1
        if run.fault_tick is not None and commit.tick > run.fault_tick and not run.phase:
            run.fault_tick = None
        orders = draft.applied.orders if draft.applied else ()
        for order, events in orders:
            order.confirm(events)
        if run.phase is Phase.CONFIRMING:
            run.enter(Phase.PLAYING)
        if orders and run.viewer:
            run.busy_at = self._scheduler.now()
            run.viewer.show([event for _, events in orders for event in events])
        if _is_last(commit):
            finished = commit.status == Status.FINISHED
            self._roster.evict(run, Ending.FINISHED if finished else Ending.MOVED)

    def _take_back(self, run: Run, applied: Applied) -> None:
        """Commands whose commit was turned down never happened. What was earned is still owed."""
        if run.phase in (Phase.CONFIRMING, Phase.CLOSING):
            applied.undo(run)
            run.checkpoint_tick = 0
            run.enter(Phase.PLAYING)
            run.urgency = Urgency.NOW


def _is_last(commit: RoomCommit) -> bool:
    return commit.status != Status.PLAYING or commit.owner == NOBODY


def _why_not(verdict: Verdict | Exception) -> Exception:
    if verdict is Verdict.FENCED:
        # An earlier attempt may have applied before the room moved, so it must not be sent again.
        return StoreUnavailable("the room has moved; the command may or may not have happened")
    return CommandFailed.by(verdict) if isinstance(verdict, Exception) else Conflict()
