"""The scenarios in which nobody watches: whole sleep cycles, and a restart before them."""

import asyncio
import math
import time
from contextlib import suppress
from functools import partial

import aiohttp

from load.bot import PATIENCE_SECONDS
from load.measuring import measure
from load.plan import Figures, LoadFailed, Plan
from load.stage import Stage
from load.swarm import Person, steadily

_ROOMS_PER_PROBE = 1000
"""A probe costs about ten wakes, so they add about a hundredth to the window's work."""
_KNOCKERS = 20
_KNOCK_SECONDS = 0.05


def window_seconds(plan: Plan) -> float:
    """Part of a cycle could miss the wakes, and count work put off as work saved."""
    cycle = plan.setting("sleep_seconds")
    return cycle * math.ceil(plan.seconds / cycle) if cycle and not plan.url else plan.seconds


async def _probe(stage: Stage, people: list[Person], number: int) -> None:
    """In turn, read a hero or join its room. Each room is probed once, so it is asleep."""
    person, swarm, started = people[number], stage.swarm, time.perf_counter()
    try:
        if number % 2:
            swarm.drop(await swarm.join(person))
        else:
            await swarm.get(stage.game.player_path(person), person.token)
            swarm.tally.took("read", started)
    except (LoadFailed, OSError, aiohttp.ClientError) as error:  # The window's figures are kept.
        swarm.tally.faults[f"a probe was not served: {type(error).__name__}"] += 1


async def walk_away(stage: Stage, rooms_visited: int = 0) -> Figures:
    plan, seconds = stage.plan, window_seconds(stage.plan)
    probes = max(plan.rooms // _ROOMS_PER_PROBE, 2)
    people = (await stage.hosts(rooms_visited + probes))[-probes:]
    await stage.warm_up()
    activity = partial(steadily, len(people) / seconds, seconds, partial(_probe, stage, people))
    figures = await measure(stage, activity, whole_cycles=not plan.url)
    return figures | {"probes": len(people)}


async def _keep_knocking(stage: Stage, listening: asyncio.Event, person: Person) -> float:
    await listening.wait()
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            with suppress(LoadFailed, OSError, aiohttp.ClientError):
                stage.swarm.drop(await stage.swarm.join(person))
                return time.perf_counter()
            await asyncio.sleep(_KNOCK_SECONDS)


async def kill_and_start(stage: Stage) -> Figures:
    """Half of those who knock were watching at the kill, and the rooms of the rest were asleep."""
    server, people = stage.meter.server, await stage.hosts(_KNOCKERS)
    assert server, "the command line refuses to restart someone else's server"
    watchers = [await stage.swarm.join(person) for person in people[::2]]
    stage.progress.begin("restarting")
    for bot in watchers:
        bot.expect_end()
    signalled, listening = time.perf_counter(), asyncio.Event()
    if stage.plan.graceful:
        await server.stop()
    server.kill()
    started = time.perf_counter()
    stage.swarm.drop(*watchers)
    async with asyncio.TaskGroup() as group:
        knocks = [group.create_task(_keep_knocking(stage, listening, one)) for one in people]
        await server.start()
        listening.set()
        listening_seconds = time.perf_counter() - started
    waits = [knock.result() - started for knock in knocks]
    stage.progress.begin(f"{len(waits)} players were served {max(waits):.2f} s after the restart")
    await stage.until_on_time(stage.plan.rooms)
    return {
        "stop_seconds": started - signalled,
        "listening_seconds": listening_seconds,
        "waiting_client_seconds": max(waits),
        "awake_client_seconds": max(waits[::2]),
        "sleeping_client_seconds": max(waits[1::2], default=None),
        "all_playing_seconds": time.perf_counter() - started,
    }


async def restart(stage: Stage) -> Figures:
    return await kill_and_start(stage) | await walk_away(stage, _KNOCKERS)
