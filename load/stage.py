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
from load.plan import MOST_ROOMS_BY_PROTOCOL, LoadFailed, Plan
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

    async def until_all_play(self) -> None:
        self.progress.begin("waiting for every room to play")
        most, deadline = -1.0, 0.0
        while True:
            metrics = await self.meter.scrape()
            playing = metrics["relica_durable_rooms"] - metrics["relica_catching_up_rooms"]
            if not (metrics["relica_recovering"] or metrics["relica_catching_up_rooms"]):
                return
            if playing > most:
                most, deadline = playing, time.monotonic() + _STUCK_SECONDS
            elif time.monotonic() > deadline:
                raise LoadFailed(f"the server is stuck at {most:,.0f} rooms playing")
            self.progress.tell(f"{playing:,.0f} of {self.plan.rooms:,}")
            await asyncio.sleep(0.1)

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


def is_seeded(plan: Plan) -> bool:
    can_seed = GAMES[plan.game].is_hunt and not plan.url
    if plan.fill == "seed" and not can_seed:
        raise LoadFailed("only hunts can be seeded, and only for a server that this run starts")
    return plan.fill == "seed" if plan.fill else can_seed and plan.rooms > MOST_ROOMS_BY_PROTOCOL


@asynccontextmanager
async def staged(plan: Plan, progress: Progress) -> AsyncIterator[Stage]:
    seeded = is_seeded(plan)
    async with AsyncExitStack() as stack:
        if plan.url:
            swarm = await stack.enter_async_context(swarming(plan.url))
            meter = Meter(swarm, os.environ.get("RELICA_METRICS_TOKEN", ""))
            stage = Stage(plan, GAMES[plan.game], swarm, meter, progress)
            stack.push_async_callback(_send_home, stage)
        else:
            stage = await _own_stage(stack, plan, progress, seeded)
        await stage.until_all_play()
        if seeded and stage.meter.books:
            stage.hosts = await stage.meter.books.one_player_a_room()
        else:
            await _start_rooms(stage)
        yield stage


def _folder(stack: AsyncExitStack, plan: Plan) -> Path:
    if plan.keep is None:
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="relica-load-")))
    plan.keep.mkdir(parents=True, exist_ok=True)
    return plan.keep.resolve()


def _location(stack: AsyncExitStack, db: str | None, folder: Path) -> str:
    if db == "postgresql":
        return stack.enter_context(own_cluster(folder))
    return db if db and "://" in db else str(Path(db or folder / "load.db").expanduser().resolve())


async def _own_stage(stack: AsyncExitStack, plan: Plan, progress: Progress, seeded: bool) -> Stage:
    game, folder, token = GAMES[plan.game], _folder(stack, plan), secrets.token_urlsafe()
    progress.begin("preparing the database", plan.rooms)
    location = _location(stack, plan.db, folder)
    await prepare(location, plan.rooms if seeded else 0, progress.advance)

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
    return Stage(plan, game, swarm, meter, progress, location)


async def _start_rooms(stage: Stage) -> None:
    async def start_room(_: int) -> Person:
        party = await stage.game.start_room(stage.swarm)
        stage.newcomers += party
        return party[0]

    stage.hosts = await stage.progress.each("starting rooms", range(stage.plan.rooms), start_room)


async def _send_home(stage: Stage) -> None:
    """Someone else's server is not left with our rooms playing."""

    async def leave(person: Person) -> None:
        bot = await stage.swarm.join(person, "joinOrCreate", stage.game.room_type)
        await bot.request("leave")
        stage.swarm.drop(bot)

    stage.swarm.drop(*stage.swarm.bots)
    await stage.progress.each("sending players home", stage.newcomers, leave)
