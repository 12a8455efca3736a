"""Trades and messages between rooms that different processes play."""

import asyncio
from datetime import date
from math import inf

import pytest

from relica import Key, Refused, Sql, StoreUnavailable, Trade
from relica.durable import trading
from relica.sim import Command
from tests.cluster.machines import mesh_of
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms
from tests.support.town import gold_of, settler, state_of, town
from tests.support.waiting import eventually


@pytest.fixture
async def neighbours(machines):
    """Two processes, each with a player in a base of its own."""
    servers, people = [], []
    for _ in range(2):
        servers.append(await machines.start(town(catalog={"gold": 0}), db_timeout_seconds=2))
        people.append(await settler(servers[-1], 100))
    await eventually(lambda: all(mesh_of(one).serving() for one in servers))
    assert [len(durable_rooms(one.server).loaded) for one in servers] == [1, 1]
    yield servers, [player for player, _, _ in people], [room for _, _, room in people]
    await assert_clean_audit(servers[0].server, machines.url)


def buy_wood(booted, buyer, seller, wood=1, key=None):
    trade = Trade(
        Command("wood", buyer, wood),
        pay={seller: {"gold": 2}},
        others={seller: Trade(Command("wood", seller, -wood))},
    )
    return booted.server.game("base").trade(buyer, lambda _: trade, key=key)


async def wood_of(booted, players):
    return [(await state_of(booted, one))["wood"] for one in players]


async def test_trades_cross_between_processes_and_move_no_room(neighbours):
    (here, there), (ada, bob), rooms = neighbours
    await asyncio.gather(
        *(buy_wood(here, ada, bob) for _ in range(8)),
        *(buy_wood(there, bob, ada) for _ in range(5)),
    )
    with pytest.raises(Refused, match="no_wood"):
        await buy_wood(there, ada, bob, 8)

    assert (await wood_of(here, [ada, bob]), await gold_of(there, ada, bob)) == ([13, 7], [94, 106])
    for room, wood in zip(rooms, (13, 7), strict=True):
        await room.wait_for_view(lambda view, wood=wood: view == {"base": (wood,)})


async def test_a_receipt_is_redeemed_once_by_two_processes_at_once(neighbours):
    servers, players, _ = neighbours
    key, gems = Key("receipt", whole_game=True), Trade(balances={"gold": 5})
    redeeming = (
        one.server.game("base").trade(player, lambda _: gems, key=key)
        for one, player in zip(servers, players, strict=True)
    )
    outcomes = await asyncio.gather(*redeeming, return_exceptions=True)
    assert [it.reason for it in outcomes if isinstance(it, Exception)] == ["key_reused"]
    assert sorted(await gold_of(servers[0], *players)) == [100, 105]


async def test_a_trades_sql_reaches_another_process_as_it_was(neighbours):
    (here, _), (_, bob), _ = neighbours
    game, values = here.server.game("base"), (b"\0\xff", date(2030, 1, 2), 10**30, [1, 2], -inf)
    await game.sql("CREATE TABLE odd (a BYTEA, b DATE, c NUMERIC, d INT[], e FLOAT)")
    sql = [Sql("INSERT INTO odd VALUES ($1, $2, $3, $4, $5)", *values)]
    await game.trade(bob, lambda _: Trade(Command("wood", bob, 1), sql=sql))
    assert await game.sql("SELECT * FROM odd") == [values]


@pytest.mark.parametrize("was_written", [False, True])
async def test_rooms_ask_the_database_about_a_trade_whose_outcome_is_unknown(
    neighbours, monkeypatch, was_written
):
    (here, there), (ada, bob), _ = neighbours
    commit_jointly = trading.commit_jointly

    async def lose_the_reply(*arguments):
        monkeypatch.undo()
        if was_written:
            await commit_jointly(*arguments)
        raise StoreUnavailable("lost")

    monkeypatch.setattr(trading, "commit_jointly", lose_the_reply)
    with pytest.raises(StoreUnavailable):
        await buy_wood(here, ada, bob, key="k")
    assert await wood_of(there, [ada, bob]) == ([11, 9] if was_written else [10, 10])
    assert (await buy_wood(there, ada, bob, key="k")).is_repeat == was_written
    assert await wood_of(here, [ada, bob]) == [11, 9]


async def test_messages_reach_a_room_in_another_process(neighbours):
    (here, there), _, (base, _) = neighbours
    await there.server.game("hall").home("Red")
    await base.request("cart", {"guild": "Red", "amounts": [1, 7, 2]})
    await base.wait_for_view(lambda view: view == {"base": (7,)})
    while (gifts := (await state_of(here, "Red", "hall"))["gifts"]) == [1]:  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    assert gifts == [1, 2]
