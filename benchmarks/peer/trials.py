"""Each measurement, on a fresh server process of either side.

A trial is a context manager. It warms its server up, and gives a function that measures one round.
"""

import asyncio
import json
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from load.plan import Figures, LoadFailed
from load.processes import ServerProcess, relica_environment, usage_of
from load.swarm import Person, Swarm, each, swarming

RELICA = (sys.executable, "-m", "relica", "serve", "benchmarks.peer.plain:server")
COLYSEUS = ("node", str(Path(__file__).with_name("colyseus.mjs")))
Program = tuple[str, ...]
Round = Callable[[], Awaitable[Figures]]
Trial = AbstractAsyncContextManager[Round]

SETTINGS = {"deflate_from_bytes": "0", "heartbeat_seconds": "3"}
"""Relica's, to match the transport in colyseus.mjs."""

_PAYLOAD = {"tick": 123456, "from": "a player's name", "at": [1024, 768], "text": "x" * 34}
_TICKS_PER_SECOND = 20
_TALKS_PER_SECOND = 10


class Pace(NamedTuple):
    """The wait before a trial's first round, and the length of each."""

    warm_up: float
    seconds: float


class Stopwatch:
    """A server's CPU time, and the wall's, from when it is made."""

    def __init__(self, server: ServerProcess) -> None:
        self._pid = server.pid
        self._cpu_seconds = usage_of(server.pid).cpu_seconds
        self._seconds = time.perf_counter()

    def read(self) -> tuple[float, float]:
        """Microseconds of the server's CPU, and seconds of wall time."""
        cpu_seconds = usage_of(self._pid).cpu_seconds - self._cpu_seconds
        return 1e6 * cpu_seconds, time.perf_counter() - self._seconds


@asynccontextmanager
async def _serving(
    program: Program, room_type: str, rooms: int
) -> AsyncIterator[tuple[ServerProcess, Swarm]]:
    with tempfile.TemporaryDirectory(prefix="relica-peer-") as folder:
        environment = relica_environment({**SETTINGS, "db": Path(folder, "peer.db")}) | {
            "NODE_ENV": "production",
            "PEER_ROOM_TYPE": room_type,
            "PEER_ROOMS": str(rooms),
            "PEER_PAYLOAD": json.dumps(_PAYLOAD),
        }
        async with (
            ServerProcess(program, environment, Path(folder, "server.log")) as server,
            swarming(server.url) as swarm,
        ):
            yield server, swarm
            if swarm.tally.faults:
                raise LoadFailed("; ".join(swarm.tally.faults))


async def once(trial: Trial) -> Figures:
    async with trial as measure:
        return await measure()


@asynccontextmanager
async def ticking(program: Program, timer: str, rooms: int, pace: Pace) -> AsyncIterator[Round]:
    """Cost is for each 20 ticks that really ran, so a timer that runs late gains nothing."""
    async with _serving(program, timer, rooms) as (server, swarm):

        async def measure() -> Figures:
            earlier, stopwatch = await swarm.post("ticks", {}), Stopwatch(server)
            await asyncio.sleep(pace.seconds)
            cpu_us, _ = stopwatch.read()
            room_seconds = (await swarm.post("ticks", {}) - earlier) / _TICKS_PER_SECOND
            return {
                "cpu_us_per_room_second": cpu_us / room_seconds,
                "rss_kb_per_room": usage_of(server.pid).rss_bytes / 1024 / rooms,
            }

        await asyncio.sleep(pace.warm_up)
        await swarm.post("ticks", {})  # The first request is dear, and is not a room's cost.
        yield measure


@asynccontextmanager
async def messages(program: Program, watchers: int, crowd: int, pace: Pace) -> AsyncIterator[Round]:
    async with _serving(program, "talking", 0) as (server, swarm):

        async def fill_room(_: int) -> None:
            host = Person()
            await swarm.join(host, "create", "talking", keyframe=False)
            for _ in range(crowd - 1):
                await swarm.join(Person(host.room_id), keyframe=False)

        async def measure() -> Figures:
            earlier, stopwatch = swarm.tally.messages, Stopwatch(server)
            await asyncio.sleep(pace.seconds)
            cpu_us, seconds = stopwatch.read()
            delivered = swarm.tally.messages - earlier
            if delivered < 0.5 * watchers * _TALKS_PER_SECOND * pace.seconds:
                raise LoadFailed(f"only {delivered} messages arrived in {seconds:.1f} s")
            return {"cpu_us_per_message": cpu_us / delivered}

        await each(range(watchers // crowd), fill_room)
        await asyncio.sleep(pace.warm_up)
        yield measure


@asynccontextmanager
async def joins(program: Program, rooms: int, count: int, untimed: int) -> AsyncIterator[Round]:
    """Each client leaves once it has its seat."""
    async with _serving(program, "plain", rooms) as (server, swarm):

        async def join_and_go(_: int) -> None:
            swarm.drop(await swarm.join(Person(), "joinOrCreate", "plain", keyframe=False))

        async def measure() -> Figures:
            stopwatch = Stopwatch(server)
            await each(range(count), join_and_go)
            cpu_us, seconds = stopwatch.read()
            return {"cpu_us_per_join": cpu_us / count, "joins_per_second": count / seconds}

        await each(range(untimed), join_and_go)
        yield measure
