"""The durable rooms of one process, from start-up to shutdown."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from msgspec import json

from relica.durable.committer import Committer
from relica.durable.drafting import Stamp, start_entry
from relica.durable.loader import Loader
from relica.durable.membership import Membership
from relica.durable.options import KeeperOptions, Surroundings, is_id
from relica.durable.outbox import Outbox, Urgency
from relica.durable.ownership import Ownership
from relica.durable.quarantine import Quarantine
from relica.durable.recovery import Recovery
from relica.durable.roster import Roster
from relica.durable.rules import GameSpec, Shelf
from relica.durable.run import CommandFailed, Conflict, Ending, Order, Phase, Run
from relica.durable.scheduler import Scheduler
from relica.durable.stats import Stats
from relica.durable.tasks import Tasks
from relica.durable.writer import Writer
from relica.sim import Command, Event, Refused
from relica.store import Database, StoreUnavailable
from relica.store.migrations import migrate_game
from relica.store.records import PlayerChange
from relica.store.retention import prune
from relica.store.rooms import release_all

logger = logging.getLogger("relica.durable")

_PRUNE_EVERY_SECONDS = 60


class Keeper:
    def __init__(
        self,
        database: Database,
        games: Sequence[GameSpec],
        options: KeeperOptions,
        surroundings: Surroundings,
    ) -> None:
        self.database = database
        self.options = options
        self.surroundings = surroundings
        self.clock = clock = surroundings.clock
        self.stats = stats = Stats()
        self.shelf = Shelf(database, games)
        self.tasks = Tasks()
        self.membership = Membership(
            database,
            surroundings.new_id,
            surroundings.host,
            surroundings.address,
            {game.name: game.simulation.version for game in games},
        )
        self.outbox = Outbox(options.reward_seconds)
        self.scheduler = Scheduler(clock, self.outbox, stats, self.fault, self._caught_up)
        self.roster = Roster(self.scheduler)
        self._checkpoint_ticks = clock.ticks_in(options.checkpoint_seconds)
        self._writer = Writer(database, clock, self.scheduler, stats, options.run_ahead_seconds)
        self._committer = Committer(
            self.roster,
            clock,
            self.outbox,
            self.scheduler,
            self._writer,
            stats,
            self._stamp,
            self.fault,
        )
        recovery = Recovery(database, self.shelf, clock, self._checkpoint_ticks)
        quarantine = Quarantine(database, recovery, self._writer, self._stamp)
        self._loader = Loader(
            database,
            self.shelf,
            self.membership,
            self.roster,
            self.scheduler,
            self.outbox,
            recovery,
            quarantine,
            stats,
            self.tasks,
        )
        self._upkeep = Tasks()
        self._ownership = Ownership(
            *(database, self.shelf, clock, self.membership, self.roster, self.scheduler),
            *(self.outbox, self._loader, options.lease_seconds),
        )
        self._draining = False

    def _stamp(self) -> Stamp:
        clock = self.clock
        return Stamp(
            self.membership.id, clock.wall_ms_at_zero(), clock.ms_per_tick, self._checkpoint_ticks
        )

    def fault(self, run: Run, error: Exception) -> None:
        self._loader.fault(run, error)

    def _caught_up(self, run: Run) -> None:
        self.roster.offer_seats(run)

    @property
    def database_down(self) -> bool:
        return self._writer.failing or self.membership.failing

    @property
    def recovering(self) -> bool:
        return self._ownership.recovering

    @property
    def broken(self) -> bool:
        return bool(self.tasks.failure or self._upkeep.failure)

    async def start(self) -> None:
        """From here on, a room that is asked for is loaded."""
        for name, rules in self.shelf.current.items():
            await migrate_game(self.database, name, rules.game.migrations)
        await self.shelf.save()
        await self.membership.join()
        self.tasks.start(self.scheduler.turn_wheel())
        self.tasks.start(self.scheduler.step_watched())
        self.tasks.start(self.scheduler.serve_behind())
        # One batch is drafted while the database works on others. SQLite writes one at a time.
        for _ in range(2 if self.database.exclusive else 4):
            self.tasks.start(self._committer.commit_for_ever())
        if not self.database.exclusive:
            self.tasks.start(self._ownership.beat_for_ever())

    def take_share(self) -> None:
        """Begin to bring back the saved rooms that nobody has asked for."""
        self._upkeep.start(self._ownership.balance_for_ever())
        if self.options.retention_days:
            self._upkeep.start(self._prune_for_ever())

    async def _prune_for_ever(self) -> None:
        while True:
            await asyncio.sleep(min(_PRUNE_EVERY_SECONDS, self.options.retention_days * 86_400))
            with suppress(StoreUnavailable):
                age_ms = round(self.options.retention_days * 86_400_000)
                await prune(self.database, self.clock.wall_ms() - age_ms)

    async def drain(self) -> None:
        """Checkpoint every room, hand each to whoever claims it next, and take no more."""
        if self._draining:
            return
        self._draining = True
        self.membership.stop_offering()
        await self._upkeep.cancel()
        self.scheduler.halt()
        try:
            while (runs := list(self.roster.runs.values())) or self._loader.busy:
                for run in runs:
                    self.outbox.hand_over(run)
                await self._wait_for_commits(runs[::-1])
                await asyncio.sleep(0.005)
            if not self.database_down:  # Some may have been claimed, and never loaded.
                await release_all(self.database, self.membership.id)
        except StoreUnavailable as error:
            logger.error("stopping unsaved; the next start plays the last seconds again: %s", error)
            for run in list(self.roster.runs.values()):
                self.roster.evict(run, Ending.MOVED)

    def surrender(self) -> None:
        """The others have taken the rooms over, while this process cannot see the database."""
        self.membership.failing = True
        self._loader.suspect_strays()
        for run in list(self.roster.runs.values()):
            self.roster.evict(run, Ending.MOVED)

    async def stop(self) -> None:
        await self.drain()
        await self.tasks.cancel()
        if not self.database_down:
            with suppress(StoreUnavailable):
                await self.membership.leave()

    async def skip(self, seconds: float) -> None:
        """For tests: move game time on, and return once it is played and paid."""
        await self._commit_everything()
        self.clock.skip(seconds)
        await self._commit_everything()

    async def _commit_everything(self) -> None:
        runs = list(self.roster.runs.values())
        for run in runs:
            self.scheduler.sync(run)
            while run.phase not in (Phase.PLAYING, Phase.GONE):
                await run.next_phase()
        for run in runs:
            self.outbox.mark(run, Urgency.NOW)
        await self._wait_for_commits(runs)

    async def _wait_for_commits(self, runs: Sequence[Run]) -> None:
        def waiting(run: Run) -> bool:
            return run.phase is not Phase.GONE and bool(run.urgency or run.committing)

        for run in filter(waiting, runs):
            async with self._patiently("the database did not answer"):
                while waiting(run):  # noqa: ASYNC110
                    await asyncio.sleep(0.005)

    @asynccontextmanager
    async def _patiently(self, complaint: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.options.patience_seconds):
                yield
        except TimeoutError:
            raise StoreUnavailable(complaint) from None

    def require_database(self) -> None:
        if self.database_down:
            raise StoreUnavailable("the database is down; try again soon")

    async def open(self, room_id: str) -> Run:
        """The room, caught up, with nothing uncommitted in its state but the passing of ticks."""
        if not is_id(room_id):
            raise Refused("no_such_room", "there is no such room")
        async with self._patiently("the room is not ready yet; try again soon"):
            while True:
                run = self.roster.runs.get(room_id)
                if run is None:
                    self.require_database()
                    await self._loader.load(room_id)
                    continue
                self.scheduler.sync(run)
                if run.phase is Phase.PLAYING:
                    return run
                if run.phase is not Phase.GONE:
                    self.scheduler.hurry(run)
                    await run.next_phase()

    def found(self, game: str, options: str) -> Run:
        """A new room. It is stored with its first join, and dropped if that is refused."""
        if self._draining:
            raise StoreUnavailable("the server is shutting down")
        if 0 < self.options.max_rooms <= len(self.roster.runs):
            raise Refused("full", "the server has no space for another room")
        rules, room_id = self.shelf.current[game], self.surroundings.new_id()
        words = [self.surroundings.random_bits(32) for _ in range(4)]
        try:
            sim = rules.game.simulation.create(
                room_id, words, json.decode(options), rules.catalog, self.clock.wall_ms()
            )
        except Refused:
            raise
        except Exception as error:
            raise CommandFailed.by(error) from error
        run = Run(room_id, options, rules, sim)
        run.origin = self.clock.now()  # Not the scheduler's, which may be held in the past.
        run.notes = [start_entry(run)]
        self.roster.add(run)
        return run

    async def submit(
        self, run: Run, command: Command, change: PlayerChange | None
    ) -> Sequence[Event]:
        """Returns once the command is committed."""
        if run.leaving and self._draining:
            raise StoreUnavailable("the room is moving to another process; try again")
        if not run.takes_orders:
            raise Conflict
        order = Order(command, change, done := asyncio.get_running_loop().create_future())
        run.orders = [*run.orders, order]
        self.outbox.mark(run, Urgency.NOW)
        self.roster.offer_seats(run)
        async with self._patiently("the database has not answered; the command may yet apply"):
            events: Sequence[Event] = await done
        return events
