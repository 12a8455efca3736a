"""A durable room as its players meet it, on both databases."""

import asyncio
from dataclasses import replace

import pytest

from relica import Refused, Trade
from relica.sim import Command
from relica.sim.delta import DeltaDecoder
from relica.testing import ServerError
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms, room_count
from tests.support.mine import PICK_PRICE, heard, miner
from tests.support.waiting import eventually


def loaded(booted):
    return list(durable_rooms(booted.server).loaded)


async def refusal(work):
    with pytest.raises(ServerError) as refused:
        await work
    return refused.value


async def test_what_a_watcher_hears_is_what_is_paid(mine, db_location):
    client, room = await miner(mine)
    await mine.advance(60)

    me = await client.get("/me")
    assert len(heard(room, "ore")) == 60
    assert me["ore"] == sum(event[4] for event in heard(room, "ore"))
    gem_ids = {f"{room.room_id}:{tick}:{seq}#0" for _, tick, seq, *_ in heard(room, "gem")}
    assert gem_ids and {gem["id"] for gem in me["gems"]} == gem_ids
    assert await mine.server.game("mine").sql("SELECT count(*) FROM gem_log") == [(len(gem_ids),)]
    await assert_clean_audit(mine.server, db_location)


async def test_a_room_plays_on_with_nobody_connected_and_its_player_returns_to_it(mine):
    client, room = await miner(mine)
    await room.drop()
    await mine.advance(3600)
    assert room_count(mine.server) == 0

    back = await client.join_or_create("mine")
    tick, is_keyframe, rows, _ = await back.wait_for("frame")
    assert (back.room_id, tick, is_keyframe) == (room.room_id, 72_000, True)
    assert rows == [[(await client.get("/me"))["id"], 0b11, 1, 3600]]


async def test_frames_rebuild_the_view_and_a_keyframe_comes_every_ten_seconds(mine):
    _, room = await miner(mine)
    decoder = DeltaDecoder()
    assert list(decoder.apply(await room.wait_for("frame")).values()) == [(1, 0)]
    await mine.advance(3)
    frame = await room.wait_for("frame")
    assert not frame[1] and list(decoder.apply(frame).values()) == [(1, 3)]
    await mine.advance(7)
    while not (await room.wait_for("frame"))[1]:
        pass


async def test_simultaneous_joins_fill_rooms_and_never_overfill_them(mine):
    joined = await asyncio.gather(*(miner(mine) for _ in range(9)))
    room_ids = [room.room_id for _, room in joined]
    assert sorted(map(room_ids.count, set(room_ids))) == [3, 3, 3]


async def test_a_player_has_one_seat_however_many_requests_race(mine):
    client = mine.client()
    await client.sign_in_anonymously()
    rooms = await asyncio.gather(*(client.create("mine", {"shaft": n}) for n in range(6)))
    assert len({room.room_id for room in rooms}) == len(loaded(mine)) == 1


async def test_each_matchmaking_method_means_what_it_does_in_colyseus(mine):
    assert (await refusal(miner(mine, "join"))).code == 521
    _, first = await miner(mine, "create", shaft=1)
    assert (await miner(mine, "create", shaft=1))[1].room_id != first.room_id
    assert (await miner(mine, "join", shaft=1))[1].room_id == first.room_id
    assert (await miner(mine, shaft=2))[1].room_id != first.room_id
    friend, _ = await miner(mine, "join_by_id", first.room_id)
    assert (await friend.get("/me"))["room"] == first.room_id
    assert "room_full" in str(await refusal(miner(mine, "join_by_id", first.room_id)))
    assert (await refusal(miner(mine, "join_by_id", "nosuchroom12"))).code == 522
    assert (await refusal(mine.client().join_or_create("mine"))).code == 525


async def test_a_watcher_sees_everything_and_can_do_nothing(mine):
    _, room = await miner(mine)
    watcher = await mine.client().join_by_id(room.room_id)
    await mine.advance(5)
    assert heard(watcher, "dig") == heard(room, "dig") != []
    assert (await refusal(watcher.request("leave"))).reason == "watching"


async def test_a_command_and_its_price_happen_together_or_not_at_all(mine, db_location):
    client, room = await miner(mine)
    assert (await refusal(room.request("pick"))).reason == "not_enough"
    await mine.advance(100)
    before = (await client.get("/me"))["ore"]

    tries = [room.request("pick") for _ in range(5)]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    assert [getattr(each, "reason", None) for each in outcomes] == [None] * 3 + [
        "too_many_picks"
    ] * 2
    assert (await client.get("/me"))["ore"] == before - 3 * PICK_PRICE
    assert len(heard(room, "did")) == 3
    await mine.advance(10)
    await assert_clean_audit(mine.server, db_location)


@pytest.mark.parametrize(
    ("name", "payload", "reason"),
    [
        ("dance", None, "unknown_command"),
        ("join", None, "unknown_command"),
        (7, None, "unknown_command"),
        ("nap", {"ticks": "long"}, "invalid"),
        ("nap", {"extra": 1}, "invalid"),
        ("pick", [1], "invalid"),
    ],
)
async def test_a_bad_command_is_refused_by_name_and_the_room_goes_on(mine, name, payload, reason):
    _, room = await miner(mine)
    assert (await refusal(room.request(name, payload))).reason == reason
    await mine.advance(1)
    assert len(heard(room, "dig")) == 1


async def test_an_item_sells_once_however_often_it_is_offered(mine, db_location):
    client, _ = await miner(mine)
    await mine.advance(200)
    before = await client.get("/me")
    sales = [client.post("/sell", {"gem": before["gems"][0]["id"]}) for _ in range(8)]
    outcomes = await asyncio.gather(*sales, return_exceptions=True)

    after = await client.get("/me")
    assert outcomes.count({}) == 1
    assert (after["ore"], after["gems"]) == (before["ore"] + 5, before["gems"][1:])
    await assert_clean_audit(mine.server, db_location)


async def test_the_last_leave_frees_the_seat_and_ends_the_room(mine, db_location):
    client, room = await miner(mine)
    await mine.advance(5)
    await room.request("leave")
    assert await room.wait_closed() == 4000
    assert (await client.get("/me"))["room"] is None
    assert "room_finished" in str(await refusal(client.join_by_id(room.room_id)))
    assert (await client.join_or_create("mine")).room_id != room.room_id
    await assert_clean_audit(mine.server, db_location)


async def test_a_seat_that_the_game_gives_up_is_freed_with_the_last_reward(mine, db_location):
    client, room = await miner(mine, shift=4)
    await room.drop()
    await mine.advance(600)
    me = await client.get("/me")
    assert me["room"] is None and me["ore"] >= 4
    assert loaded(mine) == []
    await assert_clean_audit(mine.server, db_location)


async def test_a_room_with_nothing_to_do_leaves_memory_and_comes_back_on_time(mine):
    client, room = await miner(mine)
    await room.request("nap")
    await room.drop()
    await eventually(lambda: not room_count(mine.server))
    await mine.advance(60)
    assert loaded(mine) == []
    ((sleeps_ms,),) = await mine.server.db.fetch("SELECT due_ms - tick_time_ms FROM rooms")
    assert sleeps_ms > 7 * 86_400_000

    await mine.advance(86_400)
    back = await client.join_or_create("mine")
    assert (back.room_id, (await back.wait_for("frame"))[0]) == (room.room_id, 86_460 * 20)


async def test_a_room_with_a_long_wait_sleeps_through_it_and_wakes_by_itself(mine):
    _, room = await miner(mine)
    await room.request("nap", {"ticks": 20 * 6000})
    await room.drop()
    await eventually(lambda: not room_count(mine.server))
    await mine.advance(60)
    assert loaded(mine) == []

    durable_rooms(mine.server).clock.skip(6000)
    await eventually(lambda: mine.server.db.fetch("SELECT 1 FROM ledger WHERE amount > 0"))


async def test_a_trade_whose_command_has_no_room_is_refused_whole_unless_that_is_optional(mine):
    game = mine.server.game("mine")
    player = await game.create_player("account", balances={"ore": 10})
    trade = Trade(Command("pick", player.id), balances={"ore": -7})

    with pytest.raises(Refused) as refused:
        await game.trade(player.id, lambda _: trade, key="once")
    assert refused.value.reason == "not_seated"
    assert (await game.player(player.id)).balances == {"ore": 10}
    await game.trade(player.id, lambda _: replace(trade, command_optional=True), key="once")
    assert (await game.player(player.id)).balances == {"ore": 3}


async def test_a_reconnection_token_is_good_only_as_issued(mine):
    client, room = await miner(mine)
    _, other = await miner(mine, shaft=2)
    await room.drop()
    room_id, token = room.reconnection_token.split(":")
    session, _, signature = token.split(".", 2)
    victim = other.reconnection_token.split(".")[1]
    for forged in (f"{room_id}:{session}.{victim}.{signature}", f"{other.room_id}:{token}"):
        assert (await refusal(client.reconnect(forged))).code == 524
    assert (await client.reconnect(room.reconnection_token)).session_id == room.session_id
