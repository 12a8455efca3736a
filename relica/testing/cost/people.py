"""The people who fill rooms, each on a real socket."""

import asyncio
import random
from collections.abc import Awaitable, Callable

import aiohttp

from relica.durable.serving.room import DurableRoom
from relica.hosted.tickets import issue_ticket
from relica.rooms.room import Room
from relica.testing.client import GameClient
from relica.testing.joined import JoinedRoom

_UNLIMITED_ROOM_PEOPLE = 16


class People:
    """The `Crowd` that a `rehearse` hook is given."""

    def __init__(
        self, url: str, key: str, session: aiohttp.ClientSession, room_type: str, size: int | None
    ) -> None:
        self.room_type = room_type
        self.size = size
        self._url, self._key, self._session = url, key, session
        self._accounts: dict[GameClient, str] = {}
        self._habits: list[asyncio.Task[None]] = []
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
        async def repeat() -> None:
            # People do not act in step, and a server that woke once for them all would be cheaper.
            await asyncio.sleep(self._dice.random() * seconds)
            while True:
                await action()
                await asyncio.sleep(seconds)

        self._habits.append(asyncio.create_task(repeat()))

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

    def check_habits(self) -> None:
        """Raise what any repeated action has raised."""
        for habit in self._habits:
            if habit.done():
                habit.result()

    async def disperse(self) -> None:
        for habit in self._habits:
            habit.cancel()
        await asyncio.gather(*self._habits, return_exceptions=True)
        await asyncio.gather(*(client.close() for client in self._accounts))
