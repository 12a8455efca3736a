import asyncio
from collections import Counter
from urllib.parse import urlsplit

import pytest

from relica.sim.delta import DeltaDecoder
from relica.testing import ServerError
from tests.cluster.game import make_server
from tests.cluster.machines import mesh_of, table_on
from tests.support.auditing import audit
from tests.support.inside import durable_rooms
from tests.support.mine import ClubRoom, mine_server, miner
from tests.support.network import pgbouncer_to, proxy_to
from tests.support.waiting import eventually


def rooms_of(booted):
    return [state.id for state in durable_rooms(booted.server).loaded]


def through(port, url):
    return url.replace(f":{urlsplit(url).port}/", f":{port}/")


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
async def test_simultaneous_joins_through_three_processes_share_rooms(machines, postgres, pooled):
    with pgbouncer_to(postgres.port) as port:
        machines.url = through(port, machines.url) if pooled else machines.url
        servers = await machines.start_linked(3)
        joined = await asyncio.gather(*(miner(servers[number % 3]) for number in range(12)))
        await machines.stop_all()

    assert list(Counter(room.room_id for _, room in joined).values()) == [3] * 4


async def test_one_player_joining_through_every_process_at_once_gets_one_seat(machines):
    servers = await machines.start_linked(3)
    await (client := servers[0].client()).sign_in_anonymously()

    views = await asyncio.gather(*(one.client(client.token).create("mine") for one in servers * 2))

    assert len({view.room_id for view in views}) == sum(len(rooms_of(one)) for one in servers) == 1


async def test_a_join_finds_the_free_seat_in_another_processes_room(machines):
    _, first = await miner(await machines.start(), shaft=7)
    away = await machines.start()

    _, second = await miner(away, "join", shaft=7)

    assert second.room_id == first.room_id
    assert not rooms_of(away)


async def test_no_process_fills_a_private_room_and_any_deletes_its_player(machines):
    servers = [await machines.start(mine_server(ClubRoom)) for _ in range(2)]
    await eventually(lambda: all(mesh_of(one).serving() for one in servers))
    host, room = await miner(servers[0], private=True)
    others = [await miner(one, private=private) for one in servers for private in (True, False)]
    assert len({room.room_id, *(other.room_id for _, other in others)}) == 4

    (away,) = [one for one in servers if room.room_id not in rooms_of(one)]
    game = away.server.game("mine")
    assert await game.is_private(room.room_id)
    friend, _ = await miner(away, "join_by_id", room.room_id)
    await game.delete_player((await host.get("/me"))["id"])
    assert list((await game.simulation(room.room_id)).view()) == [(await friend.get("/me"))["id"]]


async def test_any_process_reads_commands_and_shows_a_room(machines):
    home = await machines.start()
    client, room = await miner(home)
    elsewhere = (away := await machines.start()).client(client.token)

    assert [await elsewhere.post("/picks") for _ in range(3)] == [1, 2, 3]
    assert await elsewhere.get("/picks") == 4
    with pytest.raises(ServerError) as refused:
        await elsewhere.post("/picks")
    assert refused.value.reason == "too_many_picks"
    for view in (
        await elsewhere.join_or_create("mine"),
        await away.client().join_by_id(room.room_id),
    ):
        assert view.room_id == room.room_id
        # A keyframe shows the room as the others last saw it, so the picks may follow it.
        decoder = DeltaDecoder()
        while [row[0] for row in decoder.view.values()] != [4]:
            decoder.apply(await view.wait_for("frame"))
    assert not rooms_of(away)


async def test_a_draining_machine_hands_fights_over_and_lets_tables_finish(machines):
    home = await machines.start(drain_seconds=60)
    client, fight = await miner(home)
    table = await table_on(home)
    away = await machines.start()
    seated = await away.client().join_by_id(table.room_id)

    stopping = asyncio.create_task(machines.stop(home))
    assert await fight.wait_closed() == 4010
    await seated.wait_for("last orders")
    back = await away.client(client.token).reconnect(fight.reconnection_token)
    assert back.room_id in rooms_of(away)
    assert (await away.client().join_or_create("table")).room_id != table.room_id
    await seated.send("add", 1)
    await seated.wait_for_state(lambda state: state["count"] == 1)
    assert not stopping.done()

    await seated.leave()
    await asyncio.wait_for(stopping, 20)
    assert not (await audit(make_server(), machines.url))[0]


async def test_a_fight_that_reaches_a_draining_machine_late_does_not_hold_it_up(machines):
    home = await machines.start(drain_seconds=60)
    table, away = await table_on(home), await machines.start()
    seated = await away.client().join_by_id(table.room_id)
    client, fight = await miner(away)
    await (kept_alive := home.client(client.token)).get("/picks")

    stopping = asyncio.create_task(machines.stop(home))
    await seated.wait_for("last orders")
    late = await kept_alive.join_by_id(fight.room_id)

    assert await late.wait_closed() == 4010
    await seated.leave()
    await asyncio.wait_for(stopping, 20)


async def test_a_table_that_outlasts_the_drain_is_closed(machines):
    home = await machines.start(drain_seconds=0.2)
    table, away = await table_on(home), await machines.start()
    seated = await away.client().join_by_id(table.room_id)

    await machines.stop(home)

    await seated.wait_for("good night")
    assert await seated.wait_closed() == 4001


async def test_a_machine_cut_off_from_the_database_passes_its_watchers_on(machines, postgres):
    async with proxy_to(postgres.port) as proxy:
        home = await machines.start(db=through(proxy.port, machines.url), lease_seconds=1)
        client, fight = await miner(home)
        away = await machines.start(lease_seconds=1)

        proxy.flowing.clear()
        assert await fight.wait_closed() == 4010
        back = await client.reconnect(fight.reconnection_token)
        await back.wait_for("frame")
        assert back.room_id in rooms_of(away) and not rooms_of(home)
        with pytest.raises(ServerError, match="cut off from the database"):
            await client.get("/healthz")

        proxy.flowing.set()
        await eventually(lambda: not durable_rooms(home.server).database_down)
        assert await client.post("/picks") == 1
        await machines.stop_all()
    assert not (await audit(make_server(), machines.url))[0]
