"""Real outages, in real time: commands are refused, rooms pause, and all resumes by itself."""

import asyncio
import os
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

import pytest

from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms
from tests.support.mine import heard, mine_server, miner
from tests.support.network import proxy_to
from tests.support.postgres import Cluster
from tests.support.programs import absent
from tests.support.waiting import eventually

SPEED = 10
RUN_AHEAD_SECONDS = 1
SETTINGS = {"speed": SPEED, "reward_seconds": 0.1, "run_ahead_seconds": RUN_AHEAD_SECONDS}


async def play_through(location, outage, **settings):
    async with boot(mine_server(), db=location, **SETTINGS, **settings) as booted:
        rooms = durable_rooms(booted.server)
        client, room = await miner(booted)
        newcomer = booted.client()
        await newcomer.sign_in_anonymously()
        await eventually(lambda: heard(room, "ore"))
        state = rooms.loaded.get(room.room_id)

        async with outage():
            await eventually(lambda: rooms.database_down and rooms.scheduler.horizons)
            latest_tick = rooms.clock.now() + 20 * SPEED * RUN_AHEAD_SECONDS - state.origin
            with pytest.raises(ServerError, match="unavailable"):
                await room.request("leave")
            with pytest.raises(ServerError) as refusal:
                await newcomer.join_or_create("mine")
            assert refusal.value.code == 503
            await eventually(lambda: rooms.clock.now() - state.origin > latest_tick + 100)
            assert state.tick <= latest_tick
            tick_at_the_end = rooms.clock.now() - state.origin

        await eventually(lambda: state.tick > tick_at_the_end and not rooms.database_down)
        await newcomer.join_or_create("mine")
        await room.request("leave")
        me = await client.get("/me")
        ore = [event for event in heard(room, "ore") if event[3] == me["id"]]
        assert [event[1] - ore[0][1] for event in ore] == list(range(0, 20 * len(ore), 20))
        unheard = 9 * (ore[0][1] // 20)  # Dug before its socket opened.
        assert 0 <= me["ore"] - sum(event[4] for event in ore) <= unheard
        await assert_clean_audit(booted.server, location)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
async def test_postgresql_stopped_and_started_again(mode):
    with Cluster() as cluster:

        @asynccontextmanager
        async def stopped():
            await asyncio.to_thread(cluster.stop, mode)
            yield
            await asyncio.to_thread(cluster.start)

        await play_through(cluster.new_database(), stopped)


async def test_postgresql_black_holed(postgres):
    async with proxy_to(postgres.port) as proxy:

        @asynccontextmanager
        async def silent():
            proxy.flowing.clear()
            yield
            proxy.flowing.set()

        url = postgres.new_database().replace(f":{postgres.port}/", f":{proxy.port}/")
        await play_through(url, silent, db_timeout_seconds=3)


@contextmanager
def small_disk(directory, megabytes):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", directory]
    if os.geteuid() or subprocess.run(mount).returncode:
        absent("filling a disk needs the right to mount a small one")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


@asynccontextmanager
async def filled(directory):
    with suppress(OSError), (directory / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 16))
    yield
    (directory / "filler").unlink()


async def test_a_full_disk_under_sqlite(tmp_path):
    with small_disk(tmp_path, 32):
        await play_through(str(tmp_path / "relica.db"), lambda: filled(tmp_path))


async def test_a_full_disk_under_postgresql():
    cluster = Cluster()
    with small_disk(cluster.directory, 128), cluster:

        @asynccontextmanager
        async def full():
            async with filled(cluster.directory):
                # The next write now needs a new log file, as it soon would under load.
                with suppress(AssertionError):
                    cluster.run("psql", url, "-c", "SELECT pg_switch_wal()")
                yield
            # PostgreSQL stops when it cannot write its log, and an operator starts it again.
            with suppress(AssertionError):
                cluster.stop("immediate")
            await asyncio.to_thread(cluster.start)

        url = cluster.new_database()
        await play_through(url, full)
