"""Keeps this process's place among the others: its heartbeat, and its share of the awake rooms."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice

from relica.durable.clock import GameClock
from relica.durable.loaded import LoadedRooms
from relica.durable.loader import Loader
from relica.durable.membership import BEATS_PER_LEASE, Membership
from relica.durable.scheduler import Scheduler
from relica.durable.waker import Waker
from relica.store import Database, StoreUnavailable, claims, processes
from relica.store.records import Status

_TOLERATED_EXCESS = 0.05
_MOST_SHED_AT_ONCE = 4000
# Rooms that were shed are left this long for a lighter process, and reported counts catch up.
_SETTLING_BEATS = 3


@dataclass
class Ownership:
    """The rooms of a process that has gone are put to sleep, due at once, for any other to wake."""

    _database: Database
    _clock: GameClock
    _membership: Membership
    _loaded: LoadedRooms
    _scheduler: Scheduler
    _loader: Loader
    _waker: Waker
    _beat_seconds: float

    async def beat_for_ever(self) -> None:
        clock, membership = self._clock, self._membership
        for beat in count():
            sent_at = clock.now()
            with suppress(StoreUnavailable):
                if not await membership.beat(self._resident_rooms()):
                    for room in self._loaded:
                        self._loaded.evict(room)
                    await membership.rejoin()
                # Past its lease a peer may have the rooms, and then these ticks would be false.
                lease_ticks = clock.ticks_in(self._beat_seconds * (BEATS_PER_LEASE - 1))
                self._scheduler.lease_ends = sent_at + lease_ticks if membership.peers else None
                if membership.gone or beat % BEATS_PER_LEASE == 0:
                    await self._database.end_abandoned(self._beat_seconds * BEATS_PER_LEASE)
            await asyncio.sleep(self._beat_seconds)

    async def balance_for_ever(self) -> None:
        shed_at = -2 * _SETTLING_BEATS
        for beat in count():
            with suppress(StoreUnavailable):
                await self.release_the_gone()
                if beat % BEATS_PER_LEASE == 0:
                    # A process that was given up for dead can still write under its old name.
                    for owner in await claims.forgotten_owners(self._database):
                        await self._release(owner)
                await self._loader.load_strays()
                await self._let_go_of_resumed()
                settled = beat >= shed_at + 2 * _SETTLING_BEATS and self._membership.steady
                if settled and self._shed():
                    shed_at = beat
            await asyncio.sleep(self._beat_seconds)

    async def release_the_gone(self) -> None:
        for process_id in list(self._membership.gone):
            await self._release(process_id)
            await processes.forget(self._database, process_id)
            with suppress(ValueError):
                self._membership.gone.remove(process_id)

    async def _release(self, owner: str) -> None:
        await claims.release_rooms(self._database, owner, self._clock.wall_ms(), crashed=True)

    async def _let_go_of_resumed(self) -> None:
        """An operator, or a server that starts, takes a paused room through the database alone."""
        if paused := [room for room in self._loaded if room.is_paused_on_record]:
            still = await claims.owned_epochs(self._database, self._membership.id, Status.PAUSED)
            for room in paused:
                if room.id not in still and room.is_paused_on_record:
                    self._loaded.evict(room)

    def _resident_rooms(self) -> int:
        return max(0, len(self._loaded) - self._waker.rooms_in_transit)

    def _shed(self) -> bool:
        """Rooms beyond an even share. Only unwatched ones move, so no client notices."""
        me, mine = self._membership.me, self._resident_rooms()
        loads = [
            peer.rooms
            for peer in self._membership.peers.values()
            if all(peer.games.get(game, 0) >= version for game, version in me.games.items())
        ]
        share = -(-(mine + sum(loads)) // (1 + len(loads)))
        if mine <= share * (1 + _TOLERATED_EXCESS):
            return False
        restless = (room for room in self._loaded if room.is_restless)
        leaving = list(islice(restless, min(mine - share, _MOST_SHED_AT_ONCE)))
        for room in leaving:
            room.bedtime.hand_over()
            self._scheduler.review(room, self._scheduler.now())
        if leaving:
            self._waker.hold_back(_SETTLING_BEATS * self._beat_seconds)
        return bool(leaving)
