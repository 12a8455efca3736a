"""Claims rooms in the database, and brings them into memory."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from relica.durable.batching import Batcher
from relica.durable.clock import Slicer
from relica.durable.errors import OwnedElsewhere
from relica.durable.loaded import LoadedRooms
from relica.durable.membership import Membership
from relica.durable.opening import open_room
from relica.durable.pacing import Pacing
from relica.durable.rules import Rulebook
from relica.durable.state import RoomState
from relica.durable.stats import Stats
from relica.sim import Refused
from relica.store import Database, StoreUnavailable, claims, processes
from relica.store.records import NOBODY, SavedRoom, Status, StoredRoom
from relica.tasks import Tasks

_LOOK_FOR_SPACE_SECONDS = 0.25


class _OursAlready(Exception):
    """The room is this process's but not in memory: on its way in, or claimed unawares."""


@dataclass
class Loader:
    """Rooms that are asked for at the same time are claimed in one transaction."""

    _database: Database
    _rulebooks: Mapping[str, Rulebook]
    _pacing: Pacing
    _membership: Membership
    _loaded: LoadedRooms
    _stats: Stats
    _tasks: Tasks

    def __post_init__(self) -> None:
        self._requests = Batcher(self._claim_requested, self._tasks)
        self._claims: dict[asyncio.Future[None], int] = {}
        self._strays: set[str] = set()
        self._players_needing_space = 0
        self._may_own_strays = False

    @property
    def claims_under_way(self) -> list[asyncio.Future[None]]:
        return list(self._claims)

    @property
    def _space(self) -> int:
        return self._loaded.space - sum(self._claims.values())

    async def wait_for_space(self) -> None:
        """For one more room, which a player wants."""
        self._players_needing_space += 1
        try:
            while self._space <= 0:
                if self._loaded.is_full:
                    raise Refused("full", "the server has no space for another room")
                await self._await_departure(self._players_needing_space)
        finally:
            self._players_needing_space -= 1

    async def space_for_upkeep(self, most: int) -> int:
        """Players come first, so this waits for them, and never takes all of the space."""
        while self._space <= 0 or self._players_needing_space:
            await self._await_departure(most)
        return min(most, (self._space + 1) // 2)

    async def _await_departure(self, rooms_wanted: int) -> None:
        self._loaded.make_space(rooms_wanted)
        with suppress(TimeoutError):  # A room may have become idle meanwhile.
            async with asyncio.timeout(_LOOK_FOR_SPACE_SECONDS):
                await self._loaded.wait_for_departure()

    async def load(self, room_id: str) -> None:
        """Try once. The room is then in memory, unless it was claimed and left at the same time."""
        refusal = await self._requests.get(room_id)
        if isinstance(refusal, _OursAlready):
            if self._claims:
                await asyncio.wait(self.claims_under_way)
            if self._loaded.get(room_id) is None:
                self._strays.add(room_id)
        elif refusal:
            raise refusal

    async def admit(
        self, claim: Callable[[], Awaitable[list[StoredRoom]]], most: int
    ) -> list[RoomState]:
        """Bring in the rooms that `claim` takes, of which there are up to `most`."""
        finished: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._claims[finished] = most
        try:
            claimed, rooms = await claim(), []
            slicer = Slicer(self._pacing.clock, is_upkeep=True)
            for stored in claimed:
                await slicer.breathe()
                rulebook = self._rulebooks[stored.row.game]
                rooms.append(await open_room(stored, rulebook, self._pacing, self._database))
            # All at once, so that the caller has its say before any of them plays.
            rooms = [room for room in rooms if self._loaded.add(room)]
            self._stats.rooms_woken += len(rooms)
            return rooms
        except (StoreUnavailable, asyncio.CancelledError):
            self._may_own_strays = True
            raise
        finally:
            del self._claims[finished]
            finished.set_result(None)

    def suspect_strays(self) -> None:
        self._may_own_strays = True

    async def load_strays(self) -> None:
        """A claim whose reply was lost leaves rooms that are ours but not in memory."""
        if not self._may_own_strays:
            return
        self._may_own_strays = False  # First, as another reply may be lost during the read.
        try:
            owned = await claims.owned_epochs(self._database, self._membership.id, Status.PLAYING)
        except StoreUnavailable:
            self._may_own_strays = True
            raise
        strays = []
        for room_id, epoch in sorted(owned.items()):
            if (room := self._loaded.get(room_id)) is None:
                strays.append(room_id)
            elif room.epoch < epoch:  # It will be one, when its earlier self has left memory.
                self._may_own_strays = True
        if self._claims:
            await asyncio.wait(self.claims_under_way)
        self._strays.update(strays)
        for outcome in await asyncio.gather(*map(self.load, strays), return_exceptions=True):
            self._may_own_strays |= isinstance(outcome, StoreUnavailable)
        self._may_own_strays |= not self._strays.isdisjoint(strays)

    async def _claim_requested(self, room_ids: list[str]) -> dict[str, Exception | None]:
        self._loaded.make_space(len(room_ids))
        await self.wait_for_space()
        if not self._membership.me.games:
            raise StoreUnavailable("the server is shutting down")
        absent = [room_id for room_id in room_ids if self._loaded.get(room_id) is None]
        self._strays.difference_update({*room_ids} - {*absent})
        asked, me = absent[: self._space], self._membership.id
        if not asked:
            return {}
        refusals: dict[str, Exception | None] = dict.fromkeys(asked, _no_such_room())
        elsewhere: dict[str, SavedRoom] = {}

        def wanted(room: SavedRoom, owner_is_alive: bool) -> bool:
            refusal = refusals[room.id] = self._refusal_for(room)
            if not refusal and owner_is_alive and room.owner not in (me, NOBODY):
                elsewhere[room.id] = room
            return not (refusal or room.id in elsewhere)

        try:
            rooms = await self.admit(
                lambda: claims.claim_rooms(self._database, me, asked, wanted), len(asked)
            )
        finally:
            self._strays.difference_update(asked)
        for room in rooms:
            room.bedtime.stay_awake(self._pacing.clock.now())
        if elsewhere:
            alive = {process.id: process for process in await self._owners(elsewhere)}
            for row in elsewhere.values():
                refusals[row.id] = None
                if owner := alive.get(row.owner):
                    refusals[row.id] = OwnedElsewhere(owner, has_committed=self._is_recent(row))
        return refusals

    def _is_recent(self, row: SavedRoom) -> bool:
        clock, checkpoint_ticks = self._pacing.clock, self._pacing.checkpoint_ticks
        ticks_old = clock.now() - clock.tick_at(row.tick_time_ms)
        return row.status == Status.PAUSED or ticks_old <= 2 * checkpoint_ticks

    async def _owners(self, elsewhere: Mapping[str, SavedRoom]) -> list[processes.Process]:
        peers = self._membership.peers
        if all(row.owner in peers for row in elsewhere.values()):
            return list(peers.values())
        return await processes.read_processes(self._database)

    def _refusal_for(self, room: SavedRoom) -> Exception | None:
        if room.status == Status.FINISHED:
            return Refused("room_finished", "this room has finished")
        if room.owner == self._membership.id:
            return None if room.id in self._strays else _OursAlready()
        if room.game in self._rulebooks:
            own, newest = self._membership.versions_left_to_peers(room.game)
            if not own < room.state_version <= newest:
                return None
        return Refused("needs_other_version", "this server cannot load the room's save")


def _no_such_room() -> Refused:
    return Refused("no_such_room", "there is no such room")
