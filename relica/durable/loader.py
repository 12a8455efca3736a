"""Brings rooms from the database into play: on request, as orphans, or again after a fault."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from relica.durable.membership import Membership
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
from relica.store.records import Status

logger = logging.getLogger("relica.durable")

T = TypeVar("T")

_ORPHANS_PER_CLAIM = 500


class OwnedElsewhere(Exception):
    """Another live process is playing the room."""

    def __init__(self, process_id: str) -> None:
        super().__init__("another server process has this room; try again in a moment")
        self.process_id = process_id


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
        self._recovery = recovery
        self._quarantine = quarantine
        self._stats = stats
        self._tasks = tasks
        self._loading: dict[str, asyncio.Task[Exception | None]] = {}
        self._reported: set[str] = set()
        # A claim whose reply was lost leaves rooms that are ours but not in memory.
        self._may_own_strays = False

    async def load(self, room_id: str) -> None:
        """Callers share one load, which goes on if they give up."""
        if room_id not in self._loading:
            self._loading[room_id] = self._tasks.start(self._load_once(room_id))
        if error := await asyncio.shield(self._loading[room_id]):
            raise error

    async def _load_once(self, room_id: str) -> Exception | None:
        try:
            await self._check_loadable(room_id)
            claimed = await rooms.claim_room(self._database, self._membership.id, room_id)
            if claimed and (run := await self._restore(claimed)):
                self._begin(run)
        except StoreUnavailable as error:
            self._may_own_strays = True
            return error
        except NeedsOtherCode as error:
            logger.error("%s", error)
            return Refused("needs_other_version", "this server cannot load the room's save")
        except (Refused, OwnedElsewhere) as error:
            return error
        finally:
            del self._loading[room_id]
        return None

    async def _check_loadable(self, room_id: str) -> None:
        saved = await rooms.read_room(self._database, room_id)
        if saved is None or saved.game not in self._shelf.current:
            raise Refused("no_such_room", "there is no such room")
        if saved.status == Status.FINISHED:
            raise Refused("room_finished", "this room has finished")
        if saved.status == Status.SET_ASIDE:
            raise Refused("room_set_aside", "this room failed and was set aside")
        known = self._shelf.current[saved.game].game.simulation.version
        if saved.status == Status.PLAYING and saved.owner != self._membership.id:
            others = await processes.read_processes(self._database)
            if any(process.id == saved.owner and not process.gone for process in others):
                raise OwnedElsewhere(saved.owner)
        if saved.state_version > known:
            raise NeedsOtherCode(
                _too_new(f"room {room_id}", saved.game, saved.state_version, known)
            )

    async def _restore(self, claimed: rooms.Claimed) -> Run | None:
        try:
            return await self._recovery.restore(*claimed)
        except (StoreUnavailable, NeedsOtherCode):
            raise
        except Exception as error:
            await self._set_aside(claimed, error, claimed[0].tick)
            return None

    async def _set_aside(self, claimed: rooms.Claimed, error: Exception, tick: int) -> None:
        await self._quarantine.set_aside(*claimed, error, tick)
        self._stats.rooms_set_aside += 1

    def _begin(self, run: Run) -> None:
        self._roster.add(run)
        self._scheduler.catch_up(run)

    async def adopt_orphans(self) -> None:
        gone, self._membership.gone = self._membership.gone, []
        try:
            await self._adopt_strays()
            for process_id in gone:
                for name, rules in self._shelf.current.items():
                    await self._adopt(process_id, name, rules.game.simulation.version)
                await self._report_left_behind(process_id)
                await processes.forget(self._database, process_id)
        except StoreUnavailable:
            self._membership.gone = gone
            self._may_own_strays = True
            raise

    async def _adopt(self, last_owner: str, game: str, version: int) -> None:
        while page := await rooms.claim_orphans(
            self._database, self._membership.id, last_owner, game, version, _ORPHANS_PER_CLAIM
        ):
            for claimed in page:
                try:
                    run = await self._restore(claimed)
                except NeedsOtherCode as error:
                    logger.error("%s", error)
                    continue
                # A request for the room may have overtaken us, with a later epoch.
                if run and run.id not in self._loading and run.id not in self._roster.runs:
                    self._begin(run)

    async def _adopt_strays(self) -> None:
        if not self._may_own_strays:
            return
        self._may_own_strays = False
        for room_id in await rooms.owned_room_ids(self._database, self._membership.id):
            if room_id not in self._roster.runs:
                try:
                    await self.load(room_id)
                except (Refused, OwnedElsewhere):
                    continue

    async def _report_left_behind(self, process_id: str) -> None:
        if process_id in self._reported:
            return
        for game, version, count in await rooms.count_rooms_of(self._database, process_id):
            self._reported.add(process_id)
            if game not in self._shelf.current:
                logger.error("%d rooms of the game %r wait for a server that has it", count, game)
            elif version > (known := self._shelf.current[game].game.simulation.version):
                logger.error("%s", _too_new(f"{count} rooms", game, version, known))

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


def _too_new(what: str, game: str, saved: int, known: int) -> str:
    return (
        f"{what} of {game!r}: the save is version {saved}, but this code reads up to version "
        f"{known}, so it is left untouched; run the release that wrote it"
    )
