"""Brings rooms from the database into play: on request, as orphans, or again after a fault."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import TypeVar

from relica.durable.membership import Membership
from relica.durable.outbox import Outbox
from relica.durable.probation import GROUPS, SET_ASIDE_AT_CRASHES, KeptCrashing, prove_harmless
from relica.durable.quarantine import Quarantine
from relica.durable.recovery import NeedsOtherCode, Recovery
from relica.durable.roster import Roster
from relica.durable.rules import Shelf
from relica.durable.run import CommandFailed, Conflict, Ending, Phase, Run
from relica.durable.scheduler import Scheduler
from relica.durable.stats import Stats
from relica.durable.tasks import Tasks
from relica.durable.writer import RETRY_SECONDS
from relica.sim import Refused
from relica.store import Database, StoreUnavailable, processes, rooms
from relica.store.records import NOBODY, SavedRoom, Status

logger = logging.getLogger("relica.durable")

T = TypeVar("T")
_Claim = Callable[[], Awaitable[list[rooms.Claimed]]]

_LANES = 2


class OwnedElsewhere(Exception):
    """Another live process is playing the room."""

    def __init__(self, process: processes.Process) -> None:
        super().__init__("another server process has this room; try again in a moment")
        self.process = process


async def _despite_outages(attempt: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await attempt()
        except StoreUnavailable:
            await asyncio.sleep(RETRY_SECONDS)


class Loader:
    def __init__(
        self,
        database: Database,
        shelf: Shelf,
        membership: Membership,
        roster: Roster,
        scheduler: Scheduler,
        outbox: Outbox,
        recovery: Recovery,
        quarantine: Quarantine,
        stats: Stats,
        tasks: Tasks,
    ) -> None:
        self._database = database
        self._shelf = shelf
        self._membership = membership
        self._roster = roster
        self._scheduler = scheduler
        self._outbox = outbox
        self._recovery = recovery
        self._quarantine = quarantine
        self._stats = stats
        self._tasks = tasks
        self._loading: dict[str, asyncio.Task[Exception | None]] = {}
        self._probation = asyncio.Lock()
        # A claim whose reply was lost leaves rooms that are ours but not in memory.
        self._may_own_strays = False

    @property
    def busy(self) -> bool:
        return bool(self._loading)

    async def load(self, room_id: str) -> None:
        """Callers share one load, which goes on if they give up."""
        if room_id not in self._loading:
            self._loading[room_id] = self._tasks.start(self._load_once(room_id))
        if error := await asyncio.shield(self._loading[room_id]):
            raise error

    async def _load_once(self, room_id: str) -> Exception | None:
        async def claim() -> list[rooms.Claimed]:
            if room_id in self._roster.runs:
                return []
            claimed = await rooms.claim_room(self._database, self._membership.id, room_id)
            return [claimed] if claimed else []

        try:
            saved = await self._check_loadable(room_id)
            for admitted in await self._admit(claim, suspect=saved.crashes > 0):
                if isinstance(admitted, NeedsOtherCode):
                    return _needs_other_version()
        except (Refused, OwnedElsewhere, StoreUnavailable) as error:
            self._may_own_strays |= isinstance(error, StoreUnavailable)
            return error
        finally:
            del self._loading[room_id]
        return None

    async def _check_loadable(self, room_id: str) -> SavedRoom:
        saved = await rooms.read_room(self._database, room_id)
        if saved is None:
            raise Refused("no_such_room", "there is no such room")
        if saved.status == Status.FINISHED:
            raise Refused("room_finished", "this room has finished")
        if saved.status == Status.SET_ASIDE:
            raise Refused("room_set_aside", "this room failed and was set aside")
        if saved.status == Status.PLAYING and saved.owner not in (self._membership.id, NOBODY):
            others = await processes.read_processes(self._database)
            for process in others:
                if process.id == saved.owner and not process.gone:
                    raise OwnedElsewhere(process)
        if not self._membership.me.games:
            raise StoreUnavailable("the server is shutting down")
        if reason := self._shelf.why_unreadable(saved.game, saved.state_version):
            logger.error("room %s: %s", room_id, reason)
            raise _needs_other_version()
        return saved

    async def _restore(self, claimed: rooms.Claimed) -> Run | None:
        saved = claimed[0]
        try:
            if saved.crashes >= SET_ASIDE_AT_CRASHES:
                raise KeptCrashing(f"{saved.crashes} processes died in a row while playing it")
            return await self._recovery.restore(*claimed)
        except (StoreUnavailable, NeedsOtherCode):
            raise
        except Exception as error:
            await self._set_aside(claimed, error, saved.tick)
            return None

    async def _set_aside(self, claimed: rooms.Claimed, error: Exception, tick: int) -> None:
        await self._quarantine.set_aside(*claimed, error, tick)
        self._stats.rooms_set_aside += 1

    async def adopt(self, last_owner: str, game: str) -> None:
        """Take all that this code can load of another process's rooms, suspects first."""
        versions = self._shelf.readable_versions(game)
        for least, most, size in GROUPS:
            claim = partial(
                rooms.claim_orphans,
                *(self._database, self._membership.id, last_owner, game, versions),
                crashes=(least, most),
                limit=size,
            )
            # While one page is restored, the database is claiming the next.
            lanes = [self._admit_all(claim, least > 0) for _ in range(1 if least else _LANES)]
            for error in await asyncio.gather(*lanes, return_exceptions=True):
                if error:
                    raise error

    async def _admit_all(self, claim: _Claim, suspect: bool) -> None:
        while await self._admit(claim, suspect):
            pass

    async def _admit(self, claim: _Claim, suspect: bool) -> list[Run | NeedsOtherCode | None]:
        async with self._probation if suspect else nullcontext():
            try:
                admitted = [await self._begin(claimed) for claimed in await claim()]
            except StoreUnavailable:
                self._may_own_strays = True
                raise
            if suspect:
                runs = [run for run in admitted if isinstance(run, Run)]
                await prove_harmless(runs, self._scheduler, self._outbox)
        return admitted

    async def _begin(self, claimed: rooms.Claimed) -> Run | NeedsOtherCode | None:
        try:
            run = await self._restore(claimed)
        except NeedsOtherCode as error:
            logger.error("%s", error)
            if claimed[0].crashes:  # It will never commit here, yet it has killed nothing.
                await rooms.clear_crashes(self._database, claimed[0])
            return error
        if run is None:
            return None
        # A request for the room may have overtaken the page that it was claimed in.
        if (loaded := self._roster.runs.get(run.id)) and loaded.epoch > run.epoch:
            return loaded
        self._roster.add(run)
        self._scheduler.catch_up(run)
        return run

    def suspect_strays(self) -> None:
        self._may_own_strays = True

    async def load_strays(self) -> None:
        if not self._may_own_strays:
            return
        owned = await rooms.owned_room_ids(self._database, self._membership.id)
        self._may_own_strays = False
        for room_id in owned:
            if room_id not in self._roster.runs:
                with suppress(Refused, OwnedElsewhere):
                    await self.load(room_id)

    def fault(self, run: Run, error: Exception) -> None:
        """The first time, the room is reloaded. The second, it is set aside."""
        if run.phase in (Phase.RELOADING, Phase.GONE):
            return
        if run.commit_number == 0 and not run.committing:
            run.fail_orders(CommandFailed.by(error))
            self._roster.evict(run, Ending.SET_ASIDE)
            return
        run.enter(Phase.RELOADING)
        run.fail_orders(Conflict())
        self._tasks.start(_despite_outages(lambda: self._reload(run, error)))

    async def _reload(self, run: Run, error: Exception) -> None:
        while run.committing:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        if run.phase is Phase.GONE:
            return
        claimed = await rooms.claim_room(self._database, self._membership.id, run.id)
        fresh = None
        if claimed and run.fault_tick is not None:
            await self._set_aside(claimed, error, run.sim.tick)
        elif claimed:
            logger.warning("reloading room %s, which raised %r", run.id, error)
            fresh = await self._restore(claimed)
        if fresh is None:
            self._roster.evict(run, Ending.SET_ASIDE if claimed else Ending.MOVED)
        elif run.phase is Phase.RELOADING:
            self._stats.rooms_reloaded += 1
            run.fault_tick = run.sim.tick
            run.resume_from(fresh)
            self._scheduler.wake(run)
            self._scheduler.catch_up(run)


def _needs_other_version() -> Refused:
    return Refused("needs_other_version", "this server cannot load the room's save")
