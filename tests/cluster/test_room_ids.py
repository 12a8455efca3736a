"""A `room_id` that a game chooses belongs to one room in the whole cluster."""

import asyncio

import pytest

from relica import MatchmakeError
from tests.cluster.machines import table_on
from tests.support.inside import room_count
from tests.support.network import proxy_to
from tests.support.server import ServerProcess
from tests.support.waiting import eventually


async def outcome(booted, room_id):
    try:
        return await table_on(booted, id=room_id)
    except MatchmakeError as error:
        return error.code


async def until_created(booted, room_id):
    async with asyncio.timeout(30):
        while await outcome(booted, room_id) in (503, 523):  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_of_rooms_racing_for_an_id_one_wins_and_frees_it_by_ending(machines):
    servers = await machines.start_linked(2)
    directories = [one.server.parts.directory for one in servers]
    for _ in range(20):
        outcomes = await asyncio.gather(*(outcome(one, "code") for one in servers * 2))
        (winner,) = (room for room in outcomes if room != 523)
        winner.disconnect()
        await eventually(lambda: not any(one.rooms or one.listings.remote for one in directories))
    assert await servers[0].server.db.fetch("SELECT * FROM relica_room_ids") == []


async def test_an_id_is_free_once_its_process_is_killed(machines, tmp_path):
    survivor = await machines.start()
    with ServerProcess(tmp_path, "tests.cluster.game:server", "--db", machines.url) as doomed:
        await survivor.server.db.execute(
            "INSERT INTO relica_room_ids SELECT 'code', id, 0 FROM processes WHERE pid = $1",
            doomed.process.pid,
        )
        assert await outcome(survivor, "code") == 523
        doomed.kill()
        await until_created(survivor, "code")


async def test_an_outage_refuses_chosen_ids_and_leaks_none(machines, postgres):
    async with proxy_to(postgres.port) as proxy:
        url = machines.url.replace(f":{postgres.port}/", f":{proxy.port}/")
        cut_off = await machines.start(db=url, lease_seconds=60)
        other = await machines.start(lease_seconds=60)
        table = await table_on(cut_off, id="code")

        proxy.refuse()
        assert await outcome(cut_off, "another") == 503
        table.disconnect()
        await eventually(lambda: not room_count(cut_off.server))
        await table_on(cut_off)
        proxy.flowing.set()

        await until_created(other, "code")
        with pytest.raises(MatchmakeError, match="is taken"):
            await table_on(cut_off, id="code")
        await machines.stop(cut_off)
