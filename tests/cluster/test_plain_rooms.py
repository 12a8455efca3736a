import asyncio
from collections import Counter

import pytest

from relica.testing import ServerError
from tests.cluster.machines import mesh_of, table_on
from tests.support.inside import durable_rooms, process_id_of, room_count
from tests.support.waiting import eventually


async def join_all(servers, count, method="join_or_create", **options):
    clients = [servers[number % len(servers)].client() for number in range(count)]
    return await asyncio.gather(*(getattr(one, method)("table", options) for one in clients))


@pytest.mark.parametrize("slow", [0, 0.3])
async def test_simultaneous_joins_through_three_processes_fill_whole_rooms(machines, slow):
    rooms = await join_all(await machines.start_linked(3), 24, slow=slow)

    assert list(Counter(room.room_id for room in rooms).values()) == [4] * 6


async def test_new_rooms_spread_over_the_processes_whichever_is_asked(machines):
    servers = await machines.start_linked(3)
    for game in range(9):
        await servers[0].client().join_or_create("table", {"game": game})

    assert all(room_count(one.server) >= 2 for one in servers)


async def test_a_process_at_its_limit_of_rooms_is_passed_over(machines):
    small, _ = await machines.start(max_rooms=1), await machines.start()

    rooms = [await small.client().create("table") for _ in range(4)]

    assert len({room.room_id for room in rooms}) == 4


async def test_joins_take_the_best_room_of_any_process_and_then_the_next(machines):
    servers = await machines.start_linked(3)
    tables = [await table_on(one, stakes=n, game="go") for n, one in enumerate(servers)]
    await table_on(servers[0], stakes=9, game="chess")
    await mesh_of(servers[0]).catch_up()

    first = await servers[0].client().join("table", {"game": "go"})
    rest = await join_all(servers, 11, "join", game="go")

    assert first.room_id == tables[2].room_id
    assert Counter(room.room_id for room in [first, *rest]) == {one.room_id: 4 for one in tables}
    with pytest.raises(ServerError, match="no 'table' room is open"):
        await servers[1].client().join("table", {"game": "go"})


async def test_a_socket_at_the_wrong_process_does_all_that_it_could_at_the_right_one(machines):
    home, away = await machines.start_linked(2)
    table, client = await table_on(home), away.client()
    account = (await client.sign_in_anonymously())["id"]
    client.headers["X-Colour"] = "mauve"
    room, other = await client.join_by_id(table.room_id), await away.client().join("table")

    await room.send("add", 2)
    await other.wait_for_state(lambda state: state["count"] == 2)
    assert await room.request("who") == [account, "127.0.0.1", "mauve"]

    await room.drop()
    room = await client.reconnect(room.reconnection_token)
    assert room.state["count"] == 2
    await room.send("kick me")
    await room.wait_for("bye")
    assert await room.wait_closed() == 4321
    await other.leave()
    await eventually(lambda: not room_count(home.server))


async def test_refusals_cross_processes_whole(machines):
    home, away = await machines.start_linked(2)
    table = await table_on(home, id="mine")
    table.auto_dispose = False

    with pytest.raises(ServerError) as refused:
        await away.client().join_by_id(table.room_id, {"password": "wrong", "big": 10**30})
    assert refused.value.code == 525
    with pytest.raises(ServerError) as missing:
        await away.client().join_by_id("nowhere")
    assert (missing.value.code, missing.value.reason) == (522, "no_such_room")
    with pytest.raises(ServerError, match="is taken"):
        await away.client().create("table", {"id": "mine"})


async def test_a_lobby_and_find_rooms_show_every_process(machines):
    home = await machines.start()
    early = await table_on(home, game="go")
    away = await machines.start()
    await away.server.matchmaker.create_room("lobby")
    lobby = await away.client().join("lobby")

    (listed,) = await lobby.wait_for("rooms")
    assert (listed["roomId"], listed["metadata"]) == (early.room_id, {"game": "go"})
    assert listed["processId"] == process_id_of(home.server)
    early.metadata = {"game": "chess"}
    assert (await lobby.wait_for("+"))[1]["metadata"] == {"game": "chess"}
    found = await away.server.matchmaker.find_rooms("table", game="chess")
    assert [listing["roomId"] for listing in found] == [early.room_id]

    await machines.stop(home)
    assert await lobby.wait_for("-") == early.room_id


async def test_a_queue_matches_clients_of_different_processes(machines):
    clients = [one.client() for one in await machines.start_linked(2)]
    queued = await asyncio.gather(*(client.join_or_create("queue") for client in clients))

    seats = [await room.wait_for("seat") for room in queued]
    rooms = [await client.take_seat(seat) for client, seat in zip(clients, seats, strict=True)]
    assert rooms[0].room_id == rooms[1].room_id


async def test_what_is_published_reaches_each_subscriber_once_and_in_order(machines):
    servers = await machines.start_linked(3)
    rooms = [await one.client().join_by_id((await table_on(one)).room_id) for one in servers[:2]]
    heard = []
    servers[2].server.presence.subscribe("news", heard.append)

    for number in range(20):
        await rooms[0].send("publish", {"n": number})
    await eventually(lambda: len(heard) == 20)

    assert heard == [{"n": number} for number in range(20)]
    for room in rooms:
        assert [await room.wait_for("news") for _ in heard] == heard
    servers[2].server.presence.unsubscribe("news", heard.append)
    servers[2].server.presence.publish("news", "last")
    assert await rooms[1].wait_for("news") == "last"
    assert len(heard) == 20


async def test_a_rooms_subscriptions_end_with_it(machines):
    booted = await machines.start()
    await (await booted.client().create("table")).leave()

    await eventually(lambda: not booted.server.topics._subscribers)


async def test_a_reservation_names_the_public_address_of_the_rooms_machine(machines):
    home, away = await machines.start(public_address="one.example.com/game"), await machines.start()
    table = await table_on(home)

    seat = await away.server.reserve_seat(table.room_id, method="joinById")

    assert seat["publicAddress"] == seat["room"]["publicAddress"] == "one.example.com/game"


async def test_a_process_with_another_key_is_not_let_in(machines, caplog):
    ours = await machines.start(secret="a" * 32, lease_seconds=0.5)
    theirs = await machines.start(secret="b" * 32, lease_seconds=0.5)

    await eventually(lambda: "are its key and database ours?" in caplog.text)
    assert not mesh_of(ours).peers and not mesh_of(theirs).peers


async def test_a_server_on_a_restored_backup_is_not_let_in(machines, postgres):
    live, copy = await machines.start(), postgres.new_database()
    await asyncio.to_thread(postgres.run, "pg_dump", "-Fc", "-f", "dump", machines.url)
    await asyncio.to_thread(postgres.run, "pg_restore", "-d", copy, "dump")

    drill = await machines.start(db=copy)

    assert durable_rooms(drill.server).membership.peers
    assert not mesh_of(live).peers and not mesh_of(drill).peers


async def test_the_operator_sees_every_process_from_any(machines):
    home, away = await machines.start_linked(2, operator_password="sesame")
    tables = [await table_on(one) for one in (home, away) for _ in range(30)]
    operator = away.client()
    operator.token = (await operator.post("/operator/api/login", {"password": "sesame"}))["token"]

    pages = [await operator.get(f"/operator/api/live/rooms?skip={skip}") for skip in (0, 50)]
    listed = [room["id"] for page in pages for room in page["rooms"]]
    assert sorted(listed) == sorted(table.room_id for table in tables)
    inside = await operator.get(f"/operator/api/live/room?id={tables[0].room_id}")
    assert inside["open"]["state"] == {"count": 0}

    async def sampled():
        figures = await operator.get("/operator/api/live/figures")
        return figures["samples"] and figures

    figures = await eventually(sampled)
    assert (figures["processes"], figures["openRooms"]) == (2, 60)
