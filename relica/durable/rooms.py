"""The durable rooms of one process, from start-up to shutdown. It wires their parts together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Protocol

from relica.durable.access import RoomAccess
from relica.durable.clock import Slicer
from relica.durable.commit_queue import CommitQueue
from relica.durable.committer import Committer
from relica.durable.courier import Courier
from relica.durable.leaderboards import Ranker
from relica.durable.loaded import LoadedRooms
from relica.durable.loader import Loader
from relica.durable.membership import BEATS_PER_LEASE, Membership
from relica.durable.ownership import Ownership
from relica.durable.pacing import Pacing
from relica.durable.rules import GameSpec, Rulebook
from relica.durable.scheduler import Scheduler
from relica.durable.stats import Stats
from relica.durable.surroundings import Surroundings
from relica.durable.waiting import Need
from relica.durable.waker import Waker
from relica.settings import Settings
from relica.store import Database, StoreUnavailable, claims
from relica.store.migrations import migrate_game
from relica.store.pauses import retry_paused
from relica.store.players import record_wallet
from relica.store.retention import prune, prune_expired_keys
from relica.store.rooms import Census, take_census
from relica.tasks import Tasks

logger = logging.getLogger("relica.durable")

_PRUNE_EVERY_SECONDS = 60
_LAST_TURNS_SECONDS = 2
"""At a shutdown, rooms play up to the present for this long. The next start plays the rest."""
_CENSUS_SECONDS = 2
_CENSUS_SHARE = 0.005
"""Counting a million rooms takes a while, so it is done seldom enough to take this share."""
_MAIL_POLL_SECONDS = 0.5
_MOST_RELAYS = 100
"""A test's `advance` follows messages that cause messages this far, since they may never end."""


class ErrandRunner(Protocol):
    """Carries out messages or jobs, after the commits that record them."""

    has_news: asyncio.Event

    async def run_for_ever(self) -> None: ...

    async def run_now(self) -> bool: ...


class DurableRooms:
    """Starts, drains and stops everything that plays and commits rooms."""

    def __init__(
        self,
        database: Database,
        games: Sequence[GameSpec],
        settings: Settings,
        surroundings: Surroundings,
    ) -> None:
        self.database, self.settings, self.surroundings = database, settings, surroundings
        self.clock = clock = surroundings.clock
        self.stats = stats = Stats()
        self.census = Census()
        self.counted_ms: int | None = None
        """When the census was taken. None before the first, and after one that failed."""
        self.rulebooks = rulebooks = {game.name: Rulebook(database, game) for game in games}
        self.tasks, self.upkeep = Tasks(), Tasks()
        self.membership = membership = Membership(
            *(database, surroundings.process_id, surroundings.host, surroundings.address),
            {game.name: game.simulation.version for game in games},
        )
        self.queue = CommitQueue(settings.reward_seconds)
        self.scheduler = scheduler = Scheduler(clock, self.queue, stats)
        self.loaded = loaded = LoadedRooms(scheduler, settings.max_durable_rooms)
        pacing = Pacing(settings, clock)
        self._committer = Committer(
            *(database, clock, loaded, scheduler, stats, self.tasks, settings.run_ahead_seconds),
            *(settings.db_timeout_seconds, self.note_errands, surroundings.errors),
        )
        self._loader = Loader(database, rulebooks, pacing, membership, loaded, stats, self.tasks)
        self._waker = Waker(
            *(database, rulebooks, clock, membership, self._loader, scheduler),
            *(self.upkeep, settings.reward_seconds),
        )
        self._ownership = Ownership(
            *(database, clock, membership, loaded, scheduler, self._loader, self._waker),
            settings.lease_seconds / BEATS_PER_LEASE,
        )
        self.access = RoomAccess(
            *(database, rulebooks, pacing, surroundings, membership, loaded, scheduler),
            *(self._loader, self._committer, self.tasks, settings.db_timeout_seconds),
        )
        poll_seconds = min(_MAIL_POLL_SECONDS, settings.reward_seconds / 3)
        self.errand_runners: list[ErrandRunner] = [
            Courier(
                *(database, rulebooks, clock, membership, self.access, self.upkeep),
                *(poll_seconds, surroundings.errors),
            )
        ]
        self.unseaters: dict[str, Callable[[str], Awaitable[None]]] = {}
        """By room type, what frees a player's seat."""
        self.ranker = Ranker(
            database, games, clock, settings.sleep_seconds, self._waker.is_falling_behind
        )
        self._draining = False

    @property
    def database_down(self) -> bool:
        return self.access.database_down

    @property
    def current_census(self) -> Census | None:
        return None if self.counted_ms is None or self.database_down else self.census

    def count_overdue_commits(self) -> int:
        return self.queue.count_overdue() + self._committer.count_overdue()

    @property
    def broken(self) -> bool:
        return bool(self.tasks.failure or self.upkeep.failure)

    def note_errands(self) -> None:
        for runner in self.errand_runners:
            runner.has_news.set()

    async def start(self) -> None:
        """From here on, a room that is asked for is loaded."""
        wallets = {rulebook.game.wallet for rulebook in self.rulebooks.values()}
        for name, rulebook in self.rulebooks.items():
            await record_wallet(self.database, name, rulebook.game.wallet, wallets)
            await migrate_game(self.database, name, rulebook.game.migrations)
        for rulebook in self.rulebooks.values():
            await rulebook.publish(self.clock.wall_ms())
        releases = {name: rulebook.release.number for name, rulebook in self.rulebooks.items()}
        await self.membership.join(releases)
        for name, number in releases.items():
            if retried := await retry_paused(self.database, name, number, own_too=True):
                logger.info("trying %d paused rooms of %r again", retried, name)
        self.tasks.start(self.scheduler.turn_wheel())
        self.tasks.start(self.scheduler.step_watched())
        self.tasks.start(self.scheduler.serve_backlog())
        for line in (self.queue.express, self.queue.bulk):
            for _ in range(2):
                self.tasks.start(self._committer.serve(line))
        if not self.database.exclusive:
            self.tasks.start(self._ownership.beat_for_ever())

    def start_upkeep(self) -> None:
        """Begin to look after the rooms that nobody has asked for."""
        self.upkeep.start(self._ownership.balance_for_ever())
        if self.rulebooks:
            self.upkeep.start(self._waker.wake_for_ever())
            self.upkeep.start(self.ranker.rank_for_ever())
            for runner in self.errand_runners:
                self.upkeep.start(runner.run_for_ever())
        self.upkeep.start(self._count_for_ever())
        self.upkeep.start(self._prune_for_ever())

    async def _count_for_ever(self) -> None:
        clock, grace_ms = self.clock, round(self.settings.reward_seconds * 1000)
        while True:
            started, now_ms = clock.monotonic(), clock.wall_ms()
            try:
                self.census = await take_census(self.database, now_ms, grace_ms)
                self.counted_ms, took = now_ms, clock.monotonic() - started
            except StoreUnavailable:
                self.counted_ms, took = None, 0
            await asyncio.sleep(min(max(_CENSUS_SECONDS, took / _CENSUS_SHARE), 60))

    async def _prune_for_ever(self) -> None:
        seconds = self.settings.retention_days * 86_400
        while True:
            await asyncio.sleep(min(_PRUNE_EVERY_SECONDS, seconds or _PRUNE_EVERY_SECONDS))
            with suppress(StoreUnavailable):
                await prune_expired_keys(self.database, self.clock.wall_ms())
                if seconds:
                    await prune(self.database, self.clock.wall_ms() - round(seconds * 1000))

    async def drain(self) -> None:
        """Commit every room, leave each to whoever claims it next, and take no more."""
        if self._draining:
            return
        self._draining = True
        self.membership.stop_offering()
        await self.upkeep.cancel()
        self.scheduler.halt()
        try:
            await self._hand_everything_over()
            if not self.database_down:  # Some may have been claimed, and never loaded.
                now_ms = self.clock.wall_ms()
                await claims.release_rooms(self.database, self.membership.id, now_ms, crashed=False)
        except (StoreUnavailable, TimeoutError):
            logger.error("stopping unsaved; the next start plays the last seconds again")
            for room in self.loaded:
                self.loaded.evict(room)

    async def _hand_everything_over(self) -> None:
        patience, slicer = self.settings.db_timeout_seconds, Slicer(self.clock)
        last_turns_end = self.clock.stopwatch() + _LAST_TURNS_SECONDS
        while len(self.loaded) or self._loader.claims_under_way:
            for room in self.loaded:
                has_time = self.clock.stopwatch() < last_turns_end
                if has_time and not room.is_leaving:
                    self.scheduler.sync(room)
                room.bedtime.hand_over()
                self.scheduler.review(room, self.scheduler.now())
                if has_time:
                    await slicer.breathe()
            while any(room.bedtime.is_handed_over for room in self.loaded):
                async with asyncio.timeout(patience):
                    await self.loaded.wait_for_departure()
            if under_way := self._loader.claims_under_way:
                async with asyncio.timeout(patience):
                    await asyncio.wait(under_way)

    def surrender(self) -> None:
        """The others have taken the rooms over, while this process cannot see the database."""
        self.membership.failing = True
        self._loader.suspect_strays()
        for room in self.loaded:
            self.loaded.evict(room)

    async def stop(self) -> None:
        await self.drain()
        await self.tasks.cancel()
        if not self.database_down:
            with suppress(StoreUnavailable):
                await self.membership.leave()

    async def skip(self, seconds: float) -> None:
        """For tests: move game time on, and return once every room has played and paid it."""
        await self._pay_all_up()
        await self._run_errands()
        self.clock.skip(seconds)
        await self._ownership.release_the_gone()
        await asyncio.gather(*map(self.access.save_now, self.loaded))
        for game in self.rulebooks:
            await self._waker.wake_all(game)
        await self._pay_all_up()
        await self.ranker.rank_now()  # A job may read a leaderboard, and may also change one.
        if await self._run_errands():
            await self.ranker.rank_now()

    async def _run_errands(self) -> bool:
        """Says whether there were any."""
        for relays in range(_MOST_RELAYS):
            if not any([await runner.run_now() for runner in self.errand_runners]):
                return relays > 0
        return True

    async def _pay_all_up(self) -> None:
        if under_way := self._loader.claims_under_way:
            await asyncio.wait(under_way)
        rooms, now = list(self.loaded), self.clock.now()
        if answers := [it.answer for room in rooms for it in room.waiting.commands]:
            await asyncio.wait(answers)
        await asyncio.gather(*(self.access.wait(room, Need.PAID, now) for room in rooms))
