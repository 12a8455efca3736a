"""Keeps this process's share of the rooms: its heartbeat, the orphans it takes, what it sheds."""

import asyncio
import logging
from contextlib import suppress
from itertools import count, islice

from relica.durable.clock import GameClock
from relica.durable.loader import Loader
from relica.durable.membership import BEATS_PER_LEASE, Membership
from relica.durable.outbox import Outbox
from relica.durable.roster import Roster
from relica.durable.rules import Shelf
from relica.durable.run import Ending
from relica.durable.scheduler import Scheduler
from relica.store import Database, StoreUnavailable, processes, rooms
from relica.store.records import NOBODY

logger = logging.getLogger("relica.durable")

_TOLERATED_EXCESS = 0.05
_MOST_SHED_AT_ONCE = 4000
# Rooms that were shed are left this long for a lighter process, and reported counts catch up.
_SETTLING_BEATS = 3


class Ownership:
    def __init__(
        self,
        database: Database,
        shelf: Shelf,
        clock: GameClock,
        membership: Membership,
        roster: Roster,
        scheduler: Scheduler,
        outbox: Outbox,
        loader: Loader,
        lease_seconds: float,
    ) -> None:
        self._database = database
        self._shelf = shelf
        self._clock = clock
        self._membership = membership
        self._roster = roster
        self._scheduler = scheduler
        self._outbox = outbox
        self._loader = loader
        self._beat_seconds = lease_seconds / BEATS_PER_LEASE
        self._reported: set[tuple[str, int]] = set()
        self.recovering = True

    async def beat_for_ever(self) -> None:
        clock, membership = self._clock, self._membership
        for beat in count():
            sent_at = clock.now()
            with suppress(StoreUnavailable):
                if not await membership.beat(len(self._roster.runs)):
                    for run in list(self._roster.runs.values()):
                        self._roster.evict(run, Ending.MOVED)
                    await membership.rejoin()
                # Past its lease a peer may have the rooms, and then these ticks would be false.
                lease_ticks = clock.ticks_in(self._beat_seconds * (BEATS_PER_LEASE - 1))
                self._scheduler.lease_ends = sent_at + lease_ticks if membership.peers else None
                if membership.gone or beat % BEATS_PER_LEASE == 0:
                    await self._database.end_abandoned(self._beat_seconds * BEATS_PER_LEASE)
            await asyncio.sleep(self._beat_seconds)

    async def balance_for_ever(self) -> None:
        shed_at = -_SETTLING_BEATS
        for beat in count():
            with suppress(StoreUnavailable):
                await self._adopt_from_the_gone()
                if beat % BEATS_PER_LEASE == 0:
                    # A process that was given up for dead can still write under its old name.
                    for owner in await rooms.forgotten_owners(self._database):
                        await self._adopt(owner)
                excess = self._excess()
                settled = beat >= shed_at + _SETTLING_BEATS
                if excess <= 0 or (settled and beat % _SETTLING_BEATS == 0):
                    await self._adopt(NOBODY)
                if excess > 0 and settled and self._membership.steady and self._shed(excess):
                    shed_at = beat
                self.recovering = False
            await asyncio.sleep(self._beat_seconds)

    async def _adopt_from_the_gone(self) -> None:
        await self._loader.load_strays()
        for process_id in list(self._membership.gone):
            await self._adopt(process_id)
            await processes.forget(self._database, process_id)
            with suppress(ValueError):
                self._membership.gone.remove(process_id)

    async def _adopt(self, last_owner: str) -> None:
        for game, version, number in await rooms.count_rooms_of(self._database, last_owner):
            reason = self._shelf.why_unreadable(game, version)
            if not reason:
                await self._loader.adopt(last_owner, game)
            elif (game, version) not in self._reported:
                self._reported.add((game, version))
                logger.error("%d rooms wait: %s", number, reason)

    def _excess(self) -> int:
        """Rooms beyond an even share among the processes that could play them."""
        mine, games = len(self._roster.runs), self._membership.me.games
        loads = [
            peer.rooms
            for peer in self._membership.peers.values()
            if all(peer.games.get(game, 0) >= version for game, version in games.items())
        ]
        share = -(-(mine + sum(loads)) // (1 + len(loads)))
        return mine - share if mine > share * (1 + _TOLERATED_EXCESS) else 0

    def _shed(self, excess: int) -> bool:
        """Only unwatched rooms move, so no client notices."""
        movable = (run for run in self._roster.runs.values() if not (run.viewer or run.phase))
        leaving = list(islice(movable, min(excess, _MOST_SHED_AT_ONCE)))
        for run in leaving:
            self._outbox.hand_over(run)
        return bool(leaving)
