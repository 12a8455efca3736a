"""Links that break or carry odd things, processes that stall or start, and mixed releases."""

import asyncio
import json
from typing import ClassVar

import pytest

from relica import Server
from relica.cluster.peer import PeerAddress
from relica.testing import ServerError
from tests.cluster.game import Table, make_server
from tests.cluster.machines import mesh_of, table_on
from tests.support.inside import cluster_of, durable_rooms, process_id_of, room_count
from tests.support.mine import Mine, MineRoom, miner
from tests.support.waiting import eventually


def private_address(booted):
    return PeerAddress.of(durable_rooms(booted.server).membership.me)


def silence(booted):
    """As if frozen: its links stay open, and nothing comes out of them."""
    for peer in mesh_of(booted).peers.values():
        peer.send = lambda *message: None


async def come_back(client, room, process_id):
    """As the SDKs do by themselves, with no matchmaking request."""
    seat = {"name": "", "processId": process_id, "roomId": room.room_id}
    token = room.reconnection_token.partition(":")[2]
    return await client.take_seat(seat | {"sessionId": room.session_id, "reconnectionToken": token})


async def test_no_listing_that_a_client_can_choose_harms_a_link(machines):
    home = await machines.start()
    odd = await home.client().create("relay", {"maxClients": 10**19, "metadata": {"n": 10**30}})
    table = await table_on(home, game="go")
    table.metadata = {"game": "go", "by map": {(1, 2): 3}}

    away = await machines.start()

    assert (await away.client().join("relay")).room_id == odd.room_id
    assert (await away.client().join("table", {"game": "go"})).room_id == table.room_id


async def test_a_refusal_that_quotes_bytes_which_are_not_utf8_still_arrives(machines):
    await machines.start()
    lacking = await machines.start(Server())
    await eventually(mesh_of(lacking).serving)
    reader, writer = await asyncio.open_connection("127.0.0.1", int(lacking.url.split(":")[2]))

    writer.write(b"POST /matchmake/create/guarded HTTP/1.0\r\nX-Colour: caf\xe9\r\n\r\n")
    reply = await asyncio.wait_for(reader.read(), 10)
    writer.close()

    assert json.loads(reply.partition(b"\r\n\r\n")[2])["error"] == "no caf? here"


async def test_garbage_at_the_private_port_is_hung_up_on(machines, caplog):
    home, away = await machines.start_linked(2)
    for garbage in (b"GET / HTTP/1.1\r\n" * 9, b"\xff" * 99, b"relica/2" + bytes(99)):
        reader, writer = await asyncio.open_connection(*private_address(home)[1:])
        writer.write(garbage)
        (heard,) = await asyncio.gather(reader.read(), return_exceptions=True)
        assert isinstance(heard, ConnectionResetError) or len(heard) <= 40
        writer.close()

    assert await away.client().join_by_id((await table_on(home)).room_id)
    assert not caplog.text


async def test_a_seat_outlasts_a_broken_link(machines):
    home, away = await machines.start_linked(2, lease_seconds=20)
    client, process_id = away.client(), process_id_of(home.server)
    room = await client.join_by_id((await table_on(home)).room_id)

    mesh_of(away).peers[process_id].links[0].abort()
    assert await room.wait_closed() == 4010
    with pytest.raises(ServerError, match="try again"):
        await come_back(client, room, process_id)

    await eventually(mesh_of(away).serving)
    assert (await come_back(client, room, process_id)).session_id == room.session_id


async def test_joins_get_round_a_silent_process_before_its_lease_ends(machines):
    silent, *others = await machines.start_linked(3, lease_seconds=4)
    silence(silent)

    joins = (one.client().join_or_create("table", {"game": n}) for n in range(4) for one in others)
    rooms = await asyncio.gather(*joins)

    assert all(mesh_of(silent).id in mesh_of(one).peers for one in others)
    assert len({room.room_id for room in rooms}) == 4
    for peer in mesh_of(silent).peers.values():
        peer.links[0].abort()


async def test_a_process_on_a_dead_ones_private_port_is_not_linked_to_again(machines):
    home, away = await machines.start_linked(2)
    links = len(mesh_of(away).peers[mesh_of(home).id].links)

    await mesh_of(away)._dial(private_address(home)._replace(process_id="dead"))

    assert len(mesh_of(away).peers[mesh_of(home).id].links) == links


async def test_nobody_enters_a_process_before_its_start_up_hooks_have_ended(machines):
    slow, has_loaded, hook_may_end = make_server(), asyncio.Event(), asyncio.Event()
    client, fight = await miner(first := await machines.start(), "create")
    slow.on_startup(lambda: slow.game("mine").simulation(fight.room_id))
    slow.on_startup(has_loaded.set)
    slow.on_startup(hook_may_end.wait)
    await machines.stop(first)
    starting = asyncio.create_task(machines.start(slow))
    await eventually(has_loaded.is_set)
    away = await machines.start()

    joining = asyncio.create_task(away.client(client.token).join_by_id(fight.room_id))
    await asyncio.wait([joining], timeout=0.3)
    entered_early = room_count(slow)
    hook_may_end.set()

    assert (await asyncio.gather(joining, starting))[0].room_id == fight.room_id
    assert not entered_early


async def test_an_old_release_leads_clients_to_a_game_that_it_lacks(machines):
    new, plain = await machines.start(), Server()
    plain.define("table", Table)
    old = await machines.start(plain)

    client, fight = await miner(old)
    await fight.drop()

    back = await come_back(client, fight, process_id_of(new.server))
    await back.wait_for("frame")
    await (await old.client().join_by_id(fight.room_id)).wait_for("frame")
    with pytest.raises(ServerError, match="there is no room"):
        await old.client().join_by_id("nowhere")


class NewerMine(Mine):
    version = 2
    migrators: ClassVar = {1: lambda state: state}


class NewerRoom(MineRoom):
    simulation = NewerMine


async def test_an_old_release_leads_clients_to_a_save_that_it_cannot_read(machines):
    first = await machines.start(make_server(NewerRoom), lease_seconds=60)
    client, fight = await miner(first)
    await machines.start(make_server(NewerRoom), lease_seconds=60)
    old = await machines.start(lease_seconds=60)

    await machines.stop(first)

    await (await come_back(old.client(client.token), fight, "gone")).wait_for("frame")


@pytest.mark.parametrize("returning", ["by joining", "by a route"])
async def test_an_old_release_wakes_a_newer_save_on_a_newer_process(machines, returning):
    first = await machines.start(make_server(NewerRoom), lease_seconds=60)
    client, fight = await miner(first)
    new = await machines.start(make_server(NewerRoom), lease_seconds=60)
    old = await machines.start(lease_seconds=60)
    await machines.stop(first)
    await new.server.db.execute("UPDATE rooms SET status = 'idle'")
    client = old.client(client.token)

    if returning == "by a route":
        assert await client.post("/picks") == 1
    else:
        # Joins pass through whichever process a hash picks, so this one is asked directly.
        cluster_of(old.server).joins._loads = lambda name: {}
        assert (await client.join_or_create("mine")).room_id == fight.room_id
    assert durable_rooms(new.server).loaded.get(fight.room_id)


async def test_saved_rooms_are_left_to_others_until_the_start_up_hooks_have_ended(machines):
    slow, hook_began, hook_may_end = make_server(), asyncio.Event(), asyncio.Event()
    _, fight = await miner(first := await machines.start())
    await machines.stop(first)
    slow.on_startup(hook_began.set)
    slow.on_startup(hook_may_end.wait)
    starting = asyncio.create_task(machines.start(slow))
    await hook_began.wait()

    other = await machines.start()
    try:
        await eventually(lambda: durable_rooms(other.server).loaded.get(fight.room_id))
    finally:
        hook_may_end.set()
        await starting
