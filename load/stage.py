"""A server with its rooms all playing, ready for a scenario, and taken down afterwards."""

import asyncio
import math
import os
import secrets
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from load.books import Books
from load.games import GAMES, Game
from load.meter import Meter
from load.plan import Plan
from load.postgres import own_cluster
from load.preparing import prepare
from load.processes import ServerProcess, relica_environment
from load.progress import Progress
from load.swarm import Person, Swarm, swarming
from relica.store import inspect_database

_RELICA = (sys.executable, "-m", "relica")
_STUCK_SECONDS = 30


@dataclass
class Stage:
    """All that a scenario works with."""

    plan: Plan
    game: Game
    swarm: Swarm
    meter: Meter
    progress: Progress
    location: str = ""
    founders: list[Person] = field(default_factory=list)
    """One player of each room that this run has started."""
    newcomers: list[Person] = field(default_factory=list)
    """Everyone who signed up in this run."""
    problems: list[str] = field(default_factory=list)

    async def hosts(self, rooms: int) -> list[Person]:
        """One player of each of so many rooms, signed in."""
        if (books := self.meter.books) is None:
            return self.founders[:rooms]
        people = await books.one_player_a_room(self.game, rooms)
        await books.sign_in(people)
        return people

    async def warm_up(self) -> None:
        self.progress.begin("warming up")
        plan = self.plan
        # By then, new rooms have gone to sleep, and those that stay awake are saved steadily.
        usual = min(plan.setting("checkpoint_seconds"), plan.setting("sleep_seconds") or math.inf)
        await asyncio.sleep(usual if plan.warm_up is None else plan.warm_up)

    async def until_on_time(self, rooms: int) -> None:
        """Or until the server stops gaining, which the window's figures will then show."""
        self.progress.begin("waiting for every room to be on time")
        least, deadline = math.inf, 0.0
        while late := await self._rooms_late(rooms):
            if late < least:
                least, deadline = late, time.monotonic() + _STUCK_SECONDS
            elif time.monotonic() > deadline:
                return
            self.progress.tell(f"{late:,.0f} are late")
            await asyncio.sleep(0.1 if late < 1000 else 1)

    async def _rooms_late(self, rooms: int) -> float:
        metrics, books = await self.meter.scrape(), self.meter.books
        if books and self.plan.setting("sleep_seconds"):
            overdue = await books.overdue()
            return overdue.rooms if overdue.seconds > self.plan.setting("reward_seconds") else 0
        return max(rooms - metrics["relica_durable_rooms"], 0) + metrics["relica_catching_up_rooms"]

    async def send_home(self, people: list[Person]) -> None:
        """So that their rooms do not play on, in a kept database or on someone else's server."""

        async def leave(person: Person) -> None:
            bot = await self.swarm.join(person, "joinOrCreate", self.game.room_type)
            await bot.request("leave")
            self.swarm.drop(bot)

        self.swarm.drop(*self.swarm.bots)
        if people:
            await self.progress.each("sending players home", people, leave)


@asynccontextmanager
async def staged(plan: Plan, progress: Progress) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        if plan.url:
            swarm = await stack.enter_async_context(swarming(plan.url))
            meter = Meter(swarm, os.environ.get("RELICA_METRICS_TOKEN", ""))
            stage = Stage(plan, GAMES[plan.game], swarm, meter, progress)
            await stage.meter.scrape()
            stack.push_async_callback(stage.send_home, stage.newcomers)
            await _start_rooms(stage, plan.rooms)
        else:
            stage = await _own_stage(stack, plan, progress)
        yield stage


async def seed_only(plan: Plan, progress: Progress) -> int:
    async with AsyncExitStack() as stack:
        location = _location(stack, plan.db, _folder(stack, plan))
        return await prepare(location, plan, progress, resume=False)


def _folder(stack: AsyncExitStack, plan: Plan) -> Path:
    if plan.keep is None:
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="relica-load-")))
    plan.keep.mkdir(parents=True, exist_ok=True)
    return plan.keep.resolve()


def _location(stack: AsyncExitStack, db: str | None, folder: Path) -> str:
    if db == "postgresql":
        return stack.enter_context(own_cluster(folder))
    return db if db and "://" in db else str(Path(db or folder / "load.db").expanduser().resolve())


async def _own_stage(stack: AsyncExitStack, plan: Plan, progress: Progress) -> Stage:
    game, folder, token = GAMES[plan.game], _folder(stack, plan), secrets.token_urlsafe()
    builds = folder / ("builds" if game.is_built else "no-builds")
    if game.is_built:
        progress.begin("building the game")
        await game.build_into(builds)
    progress.begin("preparing the database")
    location = _location(stack, plan.db, folder)
    saved_rooms = await prepare(location, plan, progress)

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in plan.settings.items()]
    environment = relica_environment({"db": location, "metrics_token": token, "builds": builds})
    command = [*_RELICA, "serve", *game.arguments, *flags]
    server = ServerProcess(command, environment, folder / "server.log")
    await stack.enter_async_context(server)
    progress.begin(f"process {server.pid} is serving on {server.url}")
    database = await inspect_database(location)
    stack.push_async_callback(database.close)
    books = Books(database)
    swarm = await stack.enter_async_context(swarming(server.url, plan.setting("speed")))
    meter = Meter(swarm, token, server, books, await books.postmaster_pid())
    stage = Stage(plan, game, swarm, meter, progress, location)
    await stage.until_on_time(saved_rooms)
    await _start_rooms(stage, plan.rooms - saved_rooms)
    return stage


async def _start_rooms(stage: Stage, rooms: int) -> None:
    async def start_room(_: int) -> Person:
        return await stage.game.start_room(stage.swarm, stage.newcomers)

    if rooms > 0:
        stage.founders += await stage.progress.each("starting rooms", range(rooms), start_room)
