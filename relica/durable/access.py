"""What requests do with this process's rooms: find one, wait for it, and send it a command."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from relica.durable.batching import Batcher
from relica.durable.committer import Committer
from relica.durable.errors import Conflict, OwnedElsewhere
from relica.durable.ids import is_room_id
from relica.durable.last_commit import vacancy_of
from relica.durable.loaded import Kind, LoadedRooms
from relica.durable.loader import Loader
from relica.durable.membership import Membership
from relica.durable.opening import found_room
from relica.durable.pacing import Pacing
from relica.durable.phases import Phase
from relica.durable.progress import JOIN
from relica.durable.room_options import are_private
from relica.durable.rules import Rulebook
from relica.durable.scheduler import Scheduler
from relica.durable.state import RoomState
from relica.durable.surroundings import Surroundings
from relica.durable.waiting import Need, PendingCommand
from relica.sim import Command, Refused
from relica.store import Database, StoreUnavailable
from relica.store.deals import Deal
from relica.store.records import RoomCommit, Verdict
from relica.store.rooms import find_vacancy
from relica.tasks import Tasks

T = TypeVar("T")

BRIEF_WAIT_SECONDS = 1
"""How long a join waits for a room to catch up, before it goes on without."""


@dataclass
class RoomAccess:
    """A request waits for as long as its room is catching up, but not long for the database."""

    _database: Database
    _rulebooks: Mapping[str, Rulebook]
    _pacing: Pacing
    _surroundings: Surroundings
    _membership: Membership
    _loaded: LoadedRooms
    _scheduler: Scheduler
    _loader: Loader
    _committer: Committer
    _tasks: Tasks
    _patience_seconds: float

    def __post_init__(self) -> None:
        self._vacancies = Batcher(self._find_vacancies, self._tasks)

    @property
    def database_down(self) -> bool:
        return self._committer.failing or self._membership.failing

    def require_database(self) -> None:
        if self.database_down:
            raise StoreUnavailable("the database is down; try again soon")

    async def find(self, room_id: str, game: str | None = None) -> RoomState:
        """The room, woken if need be, and of `game` if given. It may be behind, or paused."""
        while (room := self._loaded.get(room_id)) is None or room.is_leaving:
            if room:
                await self._patiently(room, room.waiting.wait(0, Need.SAVED))
            elif is_room_id(room_id):
                self.require_database()
                await self._loader.load(room_id)
            else:
                break
        if room is None or game not in (None, room.game.name):
            raise Refused("no_such_room", "there is no such room")
        room.bedtime.stay_awake(self._scheduler.now())
        return room

    async def wait(self, room: RoomState, need: Need, until: int | None = None) -> None:
        """For the ticks up to now, or for the room to be paused or gone."""
        if room.phase is Phase.GONE:
            return
        now = self._scheduler.now() if until is None else until
        released = room.waiting.wait(room.tick_at(now), need)
        self._scheduler.sync(room)
        if not released.done():
            await self._patiently(room, released)

    async def save_now(self, room: RoomState) -> None:
        """For tests: commit it as of the clock, which puts it to sleep if it is ready to."""
        if room.phase is not Phase.GONE:
            tick = room.tick_at(self._pacing.clock.now())
            saved = room.waiting.wait(tick, Need.SAVED, is_visit=True)
            self._scheduler.sync(room)
            await self._patiently(room, saved)

    def catching_up(self) -> asyncio.Future[Any] | None:
        """Done once the rooms that players are waiting for just now have caught up, if any are."""
        scheduler = self._scheduler
        waits = [
            room.waiting.wait(room.tick_at(scheduler.now()), Need.PLAYED)
            for room in self._loaded
            if room in scheduler.backlog and room.waiting.has_players
        ]
        return asyncio.gather(*waits) if waits else None

    async def caught_up(self, room_id: str, game: str | None = None) -> RoomState:
        """The room at this tick or paused, with nothing uncommitted but the passing of ticks."""
        room = await self.find(room_id, game)
        await self.wait(room, Need.PLAYED)
        while not (room.is_paused_on_record or (room.phase is Phase.PLAYING and room.progress)):
            room = await self.find(room_id)
            await self.wait(room, Need.PLAYED)
        return room

    async def submit(
        self,
        room: RoomState,
        commands: Sequence[Command],
        deal: Deal | None,
        verdict: asyncio.Future[Verdict] | None = None,
    ) -> RoomCommit:
        """Returns once the commands are committed. They apply at this tick, or soon after.

        Given a `verdict`, it returns the commit unwritten, and the room stands still until that.
        """
        if room.is_leaving:
            raise Conflict
        answer: asyncio.Future[RoomCommit] = asyncio.get_running_loop().create_future()
        tick = room.tick_at(self._scheduler.now())
        pending = PendingCommand(commands, deal, answer, tick, verdict, verdict is not None)
        room.waiting.commands.append(pending)
        self._scheduler.sync(room)
        if commands and commands[0].name == JOIN:  # Its seat is no longer on offer.
            self._loaded.update(room)
        return await self._patiently(room, answer)

    async def with_free_seat(self, game: str, options: str, *, must_exist: bool) -> RoomState:
        """An awake room, a sleeping one or a new one. Its seat must be taken before any `await`."""
        tried: set[str] = set()
        while (room := self._loaded.vacancy(game, options)) is None:
            has_company = self._rulebooks[game].game.max_players > 1
            room_id = await self._vacancies.get((game, options)) if has_company else None
            if room_id and room_id not in tried:
                tried.add(room_id)
                if await self._wake_for_a_join(room_id, must_exist):
                    continue
            if not must_exist:
                await self._loader.wait_for_space()
            if room := self._loaded.vacancy(game, options):
                return room
            if must_exist:
                raise Refused("no_open_room", "no room with these options has a free seat")
            return self._found(game, options)
        return room

    async def create(self, game: str, options: str, home: str | None = None) -> RoomState:
        """It is stored with the first that is submitted to it, which must come with no `await`."""
        await self._loader.wait_for_space()
        return self._found(game, options, home)

    def _found(self, game: str, options: str, home: str | None = None) -> RoomState:
        if not self._membership.me.games:
            raise StoreUnavailable("the server is shutting down")
        room_id, owner = self._surroundings.new_id(), self._membership.id
        if are_private(options):
            room_id += self._surroundings.new_id()
        dice = [self._surroundings.random_bits(32) for _ in range(4)]
        room = found_room(room_id, owner, options, dice, self._rulebooks[game], self._pacing, home)
        room.bedtime.stay_awake(self._pacing.clock.now())
        self._loaded.add(room)
        return room

    async def _find_vacancies(self, kinds: list[Kind]) -> dict[Kind, str | None]:
        return {kind: await find_vacancy(self._database, vacancy_of(*kind)) for kind in kinds}

    async def _wake_for_a_join(self, room_id: str, must_exist: bool) -> bool:
        """False if a newcomer is better served by a new room than by waiting for this one."""
        with suppress(Refused, OwnedElsewhere):
            try:
                async with asyncio.timeout(None if must_exist else BRIEF_WAIT_SECONDS):
                    self._loaded.update(await self.caught_up(room_id))
            except TimeoutError:
                return False
        return True

    async def _patiently(self, room: RoomState, outcome: asyncio.Future[T]) -> T:
        def give_up() -> None:
            if not outcome.done():
                complaint = "the database has not answered; a command may yet apply"
                outcome.set_exception(StoreUnavailable(complaint))

        with self.patience(room, give_up):
            return await outcome

    @contextmanager
    def patience(self, room: RoomState | None, give_up: Callable[[], object]) -> Iterator[None]:
        """Calls `give_up` unless the block ends in time. Time spent catching up does not count."""
        call_later, seconds = asyncio.get_running_loop().call_later, self._patience_seconds

        alarm: asyncio.TimerHandle

        def check(was_excused: bool) -> None:
            nonlocal alarm
            if (is_excused := self._is_excused(room)) or was_excused:
                alarm = call_later(seconds, check, is_excused)
            else:
                give_up()

        alarm = call_later(seconds, check, room is not None and room in self._scheduler.backlog)
        try:
            yield
        finally:
            alarm.cancel()

    def _is_excused(self, room: RoomState | None) -> bool:
        if room is None or self.database_down:
            return False
        far = room.ticks_behind(self._scheduler.now()) > self._pacing.slack_ticks
        return room in self._scheduler.backlog or (far and room.phase is Phase.PLAYING)
