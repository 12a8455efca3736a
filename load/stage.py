"""A server with its rooms all playing, ready for a scenario, and taken down afterwards."""

import asyncio
import os
import secrets
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from load.books import Books, prepare
from load.games import GAMES, Game
from load.meter import Meter
from load.plan import LoadFailed, Plan
from load.postgres import own_cluster
from load.processes import ROOT, ServerProcess, relica_environment
from load.progress import Progress
from load.swarm import Person, Swarm, swarming
from relica.store import inspect_database

_RELICA = (sys.executable, "-m", "relica")
_STUCK_SECONDS = 120


@dataclass
class Stage:
    plan: Plan
    game: Game
    swarm: Swarm
    meter: Meter
    progress: Progress
    location: str = ""
    hosts: list[Person] = field(default_factory=list)
    """One player of each room."""
    newcomers: list[Person] = field(default_factory=list)
    """Everyone who signed up in this run."""
    problems: list[str] = field(default_factory=list)

    async def signed_in(self, people: list[Person]) -> list[Person]:
        if self.meter.books:
            await self.meter.books.sign_in(people)
        return people

    async def until_playing(self, rooms: int) -> None:
        self.progress.begin("waiting for every room to play")
        most, deadline = -1.0, 0.0
        while True:
            metrics = await self.meter.scrape()
            playing = metrics["relica_durable_rooms"] + metrics["relica_sleeping_rooms"]
            busy = metrics["relica_catching_up_rooms"]
            if playing >= rooms and not busy:
                return
            if playing > most:
                most, deadline = playing, time.monotonic() + _STUCK_SECONDS
            elif time.monotonic() > deadline:
                raise LoadFailed(f"the server is stuck at {most:,.0f} rooms playing")
            self.progress.tell(f"{playing:,.0f} of {rooms:,}")
            await asyncio.sleep(0.1)

    async def send_home(self, people: list[Person]) -> None:
        """So that their rooms do not play on, in a kept database or on someone else's server."""

        async def leave(person: Person) -> None:
            bot = await self.swarm.join(person, "joinOrCreate", self.game.room_type)
            await bot.request("leave")
            self.swarm.drop(bot)

        self.swarm.drop(*self.swarm.bots)
        if people:
            await self.progress.each("sending players home", people, leave)

    async def audit(self) -> str:
        self.progress.begin("auditing")
        command = (*_RELICA, "audit", *self.game.server)
        environment = relica_environment({"db": self.location})
        audit = await asyncio.create_subprocess_exec(
            *command, cwd=ROOT, env=environment, stdout=asyncio.subprocess.PIPE
        )
        try:
            lines = (await audit.communicate())[0].decode().splitlines()
        finally:
            if audit.returncode is None:
                audit.kill()
        if audit.returncode or ", 0 could not be" not in lines[-1]:
            self.problems.append(f"the audit failed: {' '.join(lines[:3])}")
        return "".join(lines[-1:])


@asynccontextmanager
async def staged(plan: Plan, progress: Progress) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        if plan.url:
            swarm = await stack.enter_async_context(swarming(plan.url))
            meter = Meter(swarm, os.environ.get("RELICA_METRICS_TOKEN", ""))
            stage = Stage(plan, GAMES[plan.game], swarm, meter, progress)
            await stage.until_playing(0)
            stack.push_async_callback(stage.send_home, stage.newcomers)
        else:
            stage = await _own_stage(stack, plan, progress)
        await _start_missing_rooms(stage)
        yield stage


async def seed_only(plan: Plan, progress: Progress) -> int:
    async with AsyncExitStack() as stack:
        return await prepare(_location(stack, plan.db, _folder(stack, plan)), plan, progress)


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
    progress.begin("preparing the database")
    location = _location(stack, plan.db, folder)
    saved_rooms = await prepare(location, plan, progress)

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in plan.settings.items()]
    environment = relica_environment({"db": location, "metrics_token": token})
    command = [*_RELICA, "serve", *game.server, *flags]
    server = ServerProcess(command, environment, folder / "server.log")
    await stack.enter_async_context(server)
    progress.begin(f"process {server.pid} is serving on {server.url}")
    database = await inspect_database(location)
    stack.push_async_callback(database.close)
    books = Books(database)
    swarm = await stack.enter_async_context(swarming(server.url, plan.setting("speed")))
    meter = Meter(swarm, token, server, books, await books.postmaster_pid())
    stage = Stage(plan, game, swarm, meter, progress, location)
    await stage.until_playing(saved_rooms)
    stage.hosts = await books.one_player_a_room(game)
    return stage


async def _start_missing_rooms(stage: Stage) -> None:
    async def start_room(_: int) -> Person:
        return await stage.game.start_room(stage.swarm, stage.newcomers)

    if missing := range(len(stage.hosts), stage.plan.rooms):
        stage.hosts += await stage.progress.each("starting rooms", missing, start_room)
