"""What a game's code shares between processes: keys, calls to rooms, and matching by range."""

import asyncio

import pytest

from relica import Between, MatchmakeError, Refused, Room, StoreUnavailable
from relica.testing import boot
from tests.cluster.game import make_server
from tests.cluster.machines import mesh_of
from tests.support.inside import process_id_of
from tests.support.mine import miner
from tests.support.network import proxy_to
from tests.support.waiting import eventually


class Called(Room):
    max_clients, auto_dispose = 2, False

    def on_create(self, options):
        self.kept, self.failures, self.entered = [], [], asyncio.Event()

    async def keep(self, *values):
        self.kept += values
        return self.kept

    def refuse(self):
        raise Refused("too_poor", "you have no gold")

    def crash(self):
        raise KeyError("a private detail")

    async def hang(self):
        self.entered.set()
        await asyncio.Event().wait()

    def on_exception(self, error, hook):
        self.failures.append((hook, type(error)))


def calling_server():
    server = make_server()
    server.define("called", Called, within={"rating": 100})
    return server


@pytest.fixture
async def pair(machines):
    servers = [await machines.start(calling_server(), hook_seconds=5) for _ in range(2)]
    await eventually(lambda: all(mesh_of(one).serving() for one in servers))
    return servers


async def check_calls(home, caller):
    room = await home.server.matchmaker.create_room("called")

    async def call(*args, room_id=room.room_id):
        try:
            return await caller.server.matchmaker.remote_room_call(room_id, *args)
        except MatchmakeError as error:
            assert "private" not in str(error)
            return error.code

    sent = [1]
    (await call("keep", [sent, b"x"])).clear()
    sent.clear()
    assert await call("kept") == room.kept == [[1], b"x"]
    assert (await call("lock"), room.locked) == (None, True)
    with pytest.raises(Refused, match="no gold") as refusal:
        await call("refuse")
    assert refusal.value.reason == "too_poor"
    with pytest.raises(ValueError, match="no _ in front"):
        await call("_live_room")
    assert [await call("absent"), await call("lock", room_id="nowhere")] == [520, 522]
    assert [await call("crash"), await call("clock")] == [526, 526]
    hanging = asyncio.ensure_future(call("hang"))
    await room.entered.wait()
    await home.advance(31)
    assert await hanging == 526

    room.entered.clear()
    abandoned = asyncio.ensure_future(call("hang"))
    await room.entered.wait()
    abandoned.cancel()
    await asyncio.wait([abandoned])
    await home.advance(31)
    faults = KeyError, TypeError, TimeoutError, TimeoutError
    assert room.failures == [("remote_room_call", fault) for fault in faults]


async def test_a_room_is_called_within_one_process():
    async with boot(calling_server(), seat_seconds=90) as booted:
        await check_calls(booted, booted)


async def test_a_room_is_called_in_the_same_way_from_another(pair):
    await check_calls(*pair)


async def test_a_durable_room_is_called_wherever_it_is_played(pair):
    _, room = await miner(pair[0])
    for booted in pair:
        assert await booted.server.matchmaker.remote_room_call(room.room_id, "room_name") == "mine"


async def test_a_call_whose_link_breaks_is_unavailable_and_is_not_made_again(pair):
    home, caller = pair
    room = await home.server.matchmaker.create_room("called")
    calling = asyncio.ensure_future(caller.server.matchmaker.remote_room_call(room.room_id, "hang"))
    await room.entered.wait()
    mesh_of(caller).peers[process_id_of(home.server)].links[0].abort()
    with pytest.raises(MatchmakeError) as caught:
        await calling
    assert caught.value.code == 503
    await home.advance(5)


async def test_racing_processes_lose_no_write_and_take_nothing_twice(pair):
    async def work(presence, keys):
        counts, won, taken = [], [], []
        for number in range(15):
            # In opposite orders within one transaction, which must not deadlock.
            counts += await asyncio.gather(*(presence.incr(key) for key in keys))
            won += [number] * await presence.sadd("claims", number)
            taken.append(await presence.lpop("jobs"))
        return counts, won, taken

    first, second = (one.server.presence for one in pair)
    await first.rpush("jobs", *range(30))
    results = await asyncio.gather(work(first, "ab"), work(second, "ba"))
    counts, won, taken = (a + b for a, b in zip(*results, strict=True))

    assert sorted(counts) == sorted([*range(1, 31)] * 2)
    assert (sorted(won), sorted(map(int, taken))) == ([*range(15)], [*range(30)])


async def test_an_outage_fails_every_waiting_call_and_then_keys_work_again(machines, postgres):
    async with proxy_to(postgres.port) as proxy:
        url = machines.url.replace(f":{postgres.port}/", f":{proxy.port}/")
        booted = await machines.start(db=url, lease_seconds=60)
        presence = booted.server.presence
        await presence.incr("n")

        proxy.refuse()
        calls = [presence.incr("n") for _ in range(10_000)]
        with pytest.raises(StoreUnavailable, match="waiting already"):
            presence.get("n")
        failures = await asyncio.gather(*calls, return_exceptions=True)
        assert all(isinstance(failure, StoreUnavailable) for failure in failures)
        proxy.flowing.set()

        assert await presence.incr("n") == 2
        await machines.stop(booted)


async def test_channels_are_listed_from_every_process(pair):
    for booted, topic in zip(pair * 2, ["chat:a", "chat:b", "chat:b", "news"], strict=True):
        booted.server.presence.subscribe(topic, print)
    assert await pair[0].server.presence.channels("chat:*") == ["chat:a", "chat:b"]


async def test_joins_by_range_meet_whichever_process_they_reach(pair):
    ratings = [1000, 2000, 3000, 1010, 2090, 2950]
    joins = [
        pair[n % 2].client().join_or_create("called", {"rating": rating})
        for n, rating in enumerate(ratings)
    ]
    ids = [room.room_id for room in await asyncio.gather(*joins)]
    assert ids[:3] == ids[3:]

    waiting = await pair[0].server.matchmaker.create_room("called", {"rating": 1500})
    await mesh_of(pair[1]).catch_up()
    found = await pair[1].server.matchmaker.find_rooms(locked=False, rating=Between(900, 1600))
    assert [listing["roomId"] for listing in found] == [waiting.room_id]
    assert (await pair[1].client().join("called", {"rating": 1600})).room_id == waiting.room_id
