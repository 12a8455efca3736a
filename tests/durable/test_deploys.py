"""A bad deploy, `kill -9` and a rollback, with real processes."""

import asyncio
import json
import signal

import pytest

from relica.store import inspect_database
from relica.testing import GameClient, boot
from tests.support import orchard
from tests.support.auditing import assert_clean_audit
from tests.support.server import ServerProcess
from tests.support.waiting import eventually

ROOMS = 300


def serving(directory, name, location, *flags):
    workers = 2 if location.startswith("postgresql:") else 1
    flags += ("--db", location, "--workers", workers, "--speed", 10, "--reward-seconds", 0.3)
    return ServerProcess(directory, f"tests.support.orchard:{name}", *flags, "--sleep-seconds", 4)


async def plant(url, trees):
    async with GameClient(url) as client:
        await client.sign_in_anonymously()
        await (await client.create("orchard", {"trees": trees})).drop()
        return client.token


async def count(database, condition, *params):
    return (await database.fetch(f"SELECT count(*) FROM rooms WHERE {condition}", *params))[0][0]


async def test_every_room_is_back_after_a_rollback_and_holds_what_an_unbroken_run_pays(
    tmp_path, db_location
):
    async def all_rooms(condition, *params):
        async def holds():
            return await count(database, condition, *params) == ROOMS

        await eventually(holds, 120)

    with serving(tmp_path, "good", db_location) as server:
        for first in range(0, ROOMS, 20):
            await asyncio.gather(*(plant(server.url, 1 + n % 9) for n in range(first, first + 20)))
        database = await inspect_database(db_location)
        await asyncio.to_thread(server.stop)
    with serving(tmp_path, "typo", db_location) as server:
        await all_rooms("status = 'paused'")
        assert await asyncio.to_thread(server.stop, signal.SIGKILL) == -signal.SIGKILL
    ((paused_ms,),) = await database.fetch("SELECT max(tick_time_ms) FROM rooms")
    with serving(tmp_path, "good", db_location) as server:
        await all_rooms("status <> 'paused' AND tick_time_ms > $1", paused_ms + 2000)
    assert server.log.count("Traceback") <= 2, "each worker shows a fault's traceback once"

    async with database.snapshot() as reads:
        rooms = await reads.fetch(
            """SELECT options, rooms.tick, journal.tick, name, amount FROM rooms
            JOIN relica_seats ON relica_seats.room_id = rooms.id JOIN ledger USING (player_id)
            JOIN journal ON journal.room_id = rooms.id AND kind = 'command'"""
        )
    await database.close()
    assert len(rooms) == 2 * ROOMS
    for options, tick, joined_tick, name, amount in rooms:
        fruit = json.loads(options)["trees"] * (tick // 20 - joined_tick // 20)
        assert amount == (fruit if name == "fruit" else 1)
    await assert_clean_audit(orchard.good, db_location)


@pytest.mark.parametrize("watched", [True, False], ids=["watched", "unwatched"])
async def test_an_endless_tick_is_paused_and_the_server_still_stops(tmp_path, db_location, watched):
    async with boot(orchard.release(), db=db_location) as booted:
        (_, client, _), _ = [await orchard.grower(booted, trees) for trees in (13, 1)]
    database = await inspect_database(db_location)
    with serving(tmp_path, "endless", db_location, "--max-tick-seconds", 0.2) as server:
        if watched:
            async with GameClient(server.url, token=client.token) as returned:
                room = await returned.join_or_create("orchard")
                while await room.wait_for("status", seconds=60) != {"state": "paused"}:
                    pass
        await eventually(lambda: count(database, "status = 'paused'"))
        await eventually(lambda: count(database, "status <> 'paused' AND tick > 400"))
        assert await asyncio.to_thread(server.stop) == 0
    await database.close()
    assert 'orchard.py", line' in server.log and "in crop" in server.log
