"""Many bots and their HTTP calls, against one server."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import aiohttp
from msgspec import json
from yarl import URL

from load.bot import PATIENCE_SECONDS, Bot, Tally
from load.plan import LoadFailed

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 32


@dataclass
class Person:
    """Without a token, a spectator."""

    room_id: str = ""
    token: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    player: str = ""
    """Known of those who were found in the database."""


class Swarm:
    """Makes a run's HTTP calls, and holds its bots."""

    def __init__(self, url: str, session: aiohttp.ClientSession, tally: Tally) -> None:
        self.url = URL(url)
        self.session = session
        self.tally = tally
        self._paths: dict[Bot, str] = {}

    async def get(self, path: str, token: str) -> Any:
        return await self._call("GET", path, None, token)

    async def post(self, path: str, body: object, token: str = "") -> Any:
        return await self._call("POST", path, json.encode(body), token)

    async def _call(self, method: str, path: str, body: bytes | None, token: str) -> Any:
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        url = self.url.joinpath(path)
        async with self.session.request(method, url, data=body, headers=headers) as reply:
            if not reply.ok:
                raise LoadFailed(f"{method} /{path} gave {reply.status}: {await reply.text()}")
            return json.decode(await reply.read())

    async def join(
        self, person: Person, method: str = "joinById", name: str = "", *, keyframe: bool = True
    ) -> Bot:
        started = time.perf_counter()
        target = name or person.room_id
        seat = await self.post(f"matchmake/{method}/{target}", person.options, person.token)
        person.room_id = seat["roomId"]
        socket = self.url / seat["processId"] / seat["roomId"] % {"sessionId": seat["sessionId"]}
        bot = await self._connect(socket.raw_path_qs, "", keyframe=keyframe)
        self.tally.took("join", started)
        return bot

    async def reconnect(self, bot: Bot) -> Bot:
        """As the SDK does by itself: straight to the socket, with the token."""
        path = self._paths[bot]
        self.drop(bot)
        return await self._connect(path, f"&reconnectionToken={bot.reconnection_token}")

    async def _connect(self, path: str, query: str, *, keyframe: bool = True) -> Bot:
        bot = Bot(self.url.raw_authority, path + query, self.tally)
        await asyncio.get_running_loop().create_connection(
            lambda: bot, self.url.host or "", self.url.port or 0, ssl=self.url.scheme == "https"
        )
        self._paths[bot] = path
        await bot.settle_in(keyframe=keyframe)
        return bot

    def drop(self, *bots: Bot) -> None:
        for bot in bots:
            bot.drop()
            del self._paths[bot]

    @property
    def bots(self) -> list[Bot]:
        return list(self._paths)


@asynccontextmanager
async def swarming(url: str, speed: float = 1) -> AsyncIterator[Swarm]:
    timeout = aiohttp.ClientTimeout(total=PATIENCE_SECONDS)
    async with aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(limit=0)) as s:
        swarm = Swarm(url, s, Tally(speed))
        try:
            yield swarm
        finally:
            swarm.drop(*swarm.bots)


async def each(
    items: Iterable[T], work: Callable[[T], Awaitable[R]], at_once: int = AT_ONCE
) -> list[R]:
    """The results in order. The first failure cancels the rest."""
    numbered, results = enumerate(items), {}

    async def worker() -> None:
        for number, item in numbered:
            results[number] = await work(item)

    async with asyncio.TaskGroup() as group:
        for _ in range(at_once):
            group.create_task(worker())
    return [results[number] for number in range(len(results))]


async def steadily(rate: float, seconds: float, work: Callable[[int], Awaitable[None]]) -> None:
    """Start `work` on a timetable, however slow its answers are, so that slowness shows."""

    async def call(number: int) -> None:
        await work(number)

    started = time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for number in range(round(rate * seconds)):
            await asyncio.sleep(started + number / rate - time.perf_counter())
            group.create_task(call(number))
        await asyncio.sleep(started + seconds - time.perf_counter())
