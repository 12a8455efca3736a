"""The people who fill rooms, each on a real socket."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from operator import sub

import aiohttp

from relica.durable.serving.room import DurableRoom
from relica.errors import SetupError
from relica.hosted.tickets import issue_ticket
from relica.rooms.room import Room
from relica.testing.client import GameClient
from relica.testing.joined import JoinedRoom

_UNLIMITED_ROOM_PEOPLE = 16
_MOST_MISSED = 0.02


class _Habit:
    """An action on a fixed timetable. A turn is missed if the next is due before it begins."""

    def __init__(
        self, delay: float, seconds: float, action: Callable[[], Awaitable[object]]
    ) -> None:
        self.begun = 0
        self._skipped = 0
        self._now = asyncio.get_running_loop().time
        self._due, self._seconds = self._now() + delay, seconds
        self.task = asyncio.create_task(self._repeat(action))

    @property
    def missed(self) -> int:
        return self._skipped + self._turns_late()

    def _turns_late(self) -> int:
        return max(int((self._now() - self._due) // self._seconds), 0)

    async def _repeat(self, action: Callable[[], Awaitable[object]]) -> None:
        while True:
            await asyncio.sleep(self._due - self._now())
            late = self._turns_late()
            self._skipped += late
            self._due += (late + 1) * self._seconds
            self.begun += 1
            await action()


class People:
    """The `Crowd` that a `rehearse` hook is given."""

    def __init__(
        self, url: str, key: str, session: aiohttp.ClientSession, room_type: str, size: int | None
    ) -> None:
        self.room_type = room_type
        self.size = size
        self._url, self._key, self._session = url, key, session
        self._accounts: dict[GameClient, str] = {}
        self._habits: list[_Habit] = []
        self._dice = random.Random(0)

    @property
    def sockets(self) -> list[JoinedRoom]:
        return [room for client in self._accounts for room in client.rooms]

    async def person(self) -> GameClient:
        client = GameClient(self._url, session=self._session)
        self._accounts[client] = (await client.sign_in_anonymously())["id"]
        return client

    async def ticket(self, person: GameClient, room_id: str) -> str:
        return issue_ticket(self._key, room_id, self._accounts[person], None, issuer="cost")

    def every(self, seconds: float, action: Callable[[], Awaitable[object]]) -> None:
        if not seconds > 0:
            raise SetupError(f"crowd.every needs more than 0 seconds, not {seconds}")
        # People do not act in step, and a server that woke once for them all would be cheaper.
        self._habits.append(_Habit(self._dice.random() * seconds, seconds, action))

    async def fill(self, room_class: type[Room]) -> None:
        if rehearse := getattr(room_class, "rehearse", None):
            await rehearse(self)
            return
        first = await self.person()
        seat = await first.post(f"/matchmake/create/{self.room_type}", {})
        await first.take_seat(seat)
        places = seat["room"]["maxClients"]
        if issubclass(room_class, DurableRoom):
            places = room_class.max_players
        for _ in range((self.size or places or _UNLIMITED_ROOM_PEOPLE) - 1):
            await (await self.person()).join_by_id(seat["roomId"])

    @contextmanager
    def keeping_pace(self) -> Iterator[None]:
        """Afterwards, raise what any repeated action has raised, or that too many were missed."""
        before = self._count_turns()
        yield
        for habit in self._habits:
            if habit.task.done():
                habit.task.result()
        begun, missed = map(sub, self._count_turns(), before)
        if missed > _MOST_MISSED * (begun + missed):
            raise SetupError(
                f"the people fell behind and missed {missed} of {begun + missed} actions, so the "
                "figure would be too low; use fewer --rooms or --people, or quicker actions"
            )

    def _count_turns(self) -> tuple[int, int]:
        return sum(each.begun for each in self._habits), sum(each.missed for each in self._habits)

    async def disperse(self) -> None:
        for habit in self._habits:
            habit.task.cancel()
        await asyncio.gather(*(habit.task for habit in self._habits), return_exceptions=True)
        await asyncio.gather(*(client.close() for client in self._accounts))
