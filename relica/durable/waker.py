"""Wakes the sleeping rooms that are due, a page at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from relica.durable.clock import GameClock
from relica.durable.commit_queue import BATCH_ROOMS
from relica.durable.loader import Loader
from relica.durable.membership import Membership
from relica.durable.rules import Rulebook
from relica.durable.scheduler import Scheduler
from relica.durable.state import RoomState
from relica.durable.waiting import Need
from relica.store import Database, StoreUnavailable, claims, pauses, releases
from relica.store.records import Lane, SavedRoom, Status, StoredRoom
from relica.tasks import Tasks

_POLL_SECONDS = 0.5
_REVIEW_POLL_SECONDS = 1
_WORRYING_SHARE = 0.8
"""Of `reward_seconds`, after which a room is overdue. Routine ones wait for half of it anyway."""
_LISTED_ROOMS = 10 * BATCH_ROOMS

_Claim = Callable[[int], Awaitable[list[StoredRoom]]]


class _Gate:
    """Bounds the rooms that are woken and not yet committed, however large the backlog."""

    def __init__(self, page: int, most_inside: int) -> None:
        self.page = page
        self.inside = 0
        self.turn = asyncio.Lock()
        self._open_at = most_inside - page
        self._opened = asyncio.Event()

    async def wait(self, most_inside: int | None = None) -> None:
        """By default, until there is space for another page."""
        while self.inside > (self._open_at if most_inside is None else most_inside):
            self._opened.clear()
            await self._opened.wait()

    def enter(self, visits: Iterable[asyncio.Future[None]]) -> None:
        for visit in visits:
            self.inside += 1
            visit.add_done_callback(self._leave)

    def _leave(self, _: object) -> None:
        self.inside -= 1
        if self.inside <= self._open_at:
            self._opened.set()


@dataclass
class Waker:
    """A room that keeps killing its process is found among the many that die with it: each death
    counts against a room until its next commit, and suspects are woken in ever smaller groups.
    """

    _database: Database
    _rulebooks: Mapping[str, Rulebook]
    _clock: GameClock
    _membership: Membership
    _loader: Loader
    _scheduler: Scheduler
    _tasks: Tasks
    _reward_seconds: float

    def __post_init__(self) -> None:
        self._poll_seconds = min(_POLL_SECONDS, self._reward_seconds / 3)
        self._gathering_ms = round(self._reward_seconds * 1000 / 2)
        self._gates = {
            Lane.ROUTINE: _Gate(BATCH_ROOMS, 3 * BATCH_ROOMS),
            Lane.PUNCTUAL: _Gate(BATCH_ROOMS, 3 * BATCH_ROOMS),
            Lane.SUSPECT: _Gate(16, 16),
            Lane.PRIME_SUSPECT: _Gate(1, 1),
        }
        self._review_gate = _Gate(BATCH_ROOMS, 2 * BATCH_ROOMS)
        self._trying_suspects = asyncio.Lock()
        self._emptying: set[tuple[str, Lane]] = set()
        self._held_back_until = 0.0
        self._falling_behind: dict[str, bool] = {}

    def is_falling_behind(self) -> bool:
        """Whether, at the last look, some room was close to overdue."""
        return any(self._falling_behind.values())

    @property
    def rooms_in_transit(self) -> int:
        return sum(gate.inside for gate in (*self._gates.values(), self._review_gate))

    def hold_back(self, seconds: float) -> None:
        """Leave the rooms that this process has just shed to the others."""
        self._held_back_until = self._clock.monotonic() + seconds

    async def wake_for_ever(self) -> None:
        for game in self._rulebooks:
            self._tasks.start(self._review_for_ever(game))
        while True:
            with suppress(StoreUnavailable):
                for game in self._rulebooks:
                    await self._look_at(game)
            await asyncio.sleep(self._poll_seconds)

    async def wake_all(self, game: str) -> None:
        """For tests: every sleeping room, due or not, is committed as of the clock."""
        await self._walk(game, None, hurried=True)
        await self._review_gate.wait(0)

    def _claimant(self, game: str) -> claims.Claimant:
        membership = self._membership
        return claims.Claimant(membership.id, game, membership.versions_left_to_peers(game))

    async def _look_at(self, game: str) -> None:
        held_back = self._clock.monotonic() < self._held_back_until
        dues = await claims.earliest_due(self._database, self._claimant(game))
        late_ms = self._clock.wall_ms() - _WORRYING_SHARE * self._reward_seconds * 1000
        self._falling_behind[game] = any(due_ms < late_ms for due_ms in dues.values())
        for lane, due_ms in dues.items():
            if (game, lane) in self._emptying or (held_back and lane is Lane.PUNCTUAL):
                continue
            # Routine rooms wait a little for company, so that a small server seldom writes.
            if due_ms + self._gathering_ms * (lane is Lane.ROUTINE) <= self._clock.wall_ms():
                self._emptying.add((game, lane))
                self._tasks.start(self._empty(game, lane))

    async def _empty(self, game: str, lane: Lane) -> None:
        def claim(limit: int) -> Awaitable[list[StoredRoom]]:
            now_ms = self._clock.wall_ms()
            return claims.claim_due(self._database, self._claimant(game), lane, now_ms, limit)

        gate, is_full = self._gates[lane], True
        with suppress(StoreUnavailable):
            while is_full:
                if lane < Lane.SUSPECT:
                    is_full = await self._wake_page(claim, gate, hurried=False)
                    continue
                async with self._trying_suspects:
                    is_full = await self._wake_page(claim, gate, hurried=True)
                    await gate.wait()
        self._emptying.remove((game, lane))

    async def _wake_page(self, claim: _Claim, gate: _Gate, hurried: bool) -> bool:
        """Says whether the page was full."""
        async with gate.turn:
            await gate.wait()
            limit = await self._loader.space_for_upkeep(gate.page)
            rooms = await self._loader.admit(partial(claim, limit), limit)
            gate.enter(self._visit(room, hurried) for room in rooms)
        return len(rooms) == limit

    def _visit(self, room: RoomState, hurried: bool) -> asyncio.Future[None]:
        now = self._scheduler.now()
        visit = room.waiting.wait(room.tick_at(now), Need.SAVED, is_visit=True, is_hurried=hurried)
        self._scheduler.review(room, now)
        return visit

    async def _review_for_ever(self, game: str) -> None:
        """Due times and faults that another release found may not hold under this one."""
        database, number = self._database, self._rulebooks[game].release.number
        while True:
            peers = self._membership.peers.values()
            is_latest = all(peer.releases.get(game, 0) <= number for peer in peers)
            with suppress(StoreUnavailable):
                if is_latest and (owed := await releases.reviews_owed(database, game, number)):
                    # If it has outlived a later release, that one's catalog is in force no more.
                    await self._rulebooks[game].record(self._clock.wall_ms())
                    await pauses.retry_paused(database, game, number, own_too=False)
                    await self._walk(game, number, hurried=False)
                    await releases.mark_reviewed(database, game, number, owed)
            await asyncio.sleep(_REVIEW_POLL_SECONDS)

    async def _walk(self, game: str, spared_release: int | None, hurried: bool) -> None:
        room_ids: list[str] = []

        def wanted(room: SavedRoom, _: bool) -> bool:
            own, newest = self._membership.versions_left_to_peers(game)
            is_plain = not own < room.state_version <= newest and room.crashes < Lane.SUSPECT
            is_behind = self._clock.tick_at(room.tick_time_ms) < self._clock.now()
            return is_plain and room.status == Status.SLEEPING and (is_behind or not hurried)

        def claim(limit: int) -> Awaitable[list[StoredRoom]]:
            page, room_ids[:limit] = room_ids[:limit], []
            return claims.claim_rooms(self._database, self._membership.id, page, wanted)

        after = ""
        while listed := await claims.sleepers_after(self._database, game, after, _LISTED_ROOMS):
            room_ids += [room_id for room_id, release in listed if release != spared_release]
            while room_ids:
                await self._wake_page(claim, self._review_gate, hurried)
            after = listed[-1][0]
