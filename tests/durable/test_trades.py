"""Trades among players, their keys, and balances of any size."""

import asyncio
import random

import pytest

from relica import Job, Key, Message, Refused, Server, Sql, Trade
from relica.sim import Command
from relica.store.retention import prune
from relica.testing import boot
from tests.support.auditing import assert_clean_audit, audit
from tests.support.inside import durable_rooms
from tests.support.town import BaseRoom, gold_of, settler, state_of, town
from tests.support.waiting import eventually


def trade(booted, player, key=None, room_type="base", **fields):
    return booted.server.game(room_type).trade(player, lambda _: Trade(**fields), key=key)


async def reason_for(work):
    with pytest.raises(Refused) as refused:
        await work
    return refused.value.reason


def buy_wood(booted, buyer, seller, wood, price, **more):
    return trade(
        booted,
        buyer,
        command=Command("wood", buyer, wood),
        pay={seller: {"gold": price}},
        others={seller: Trade(Command("wood", seller, -wood))},
        **more,
    )


async def settlers(booted, *gold):
    return [(await settler(booted, amount))[0] for amount in gold]


async def wood_of(booted, *players):
    return [(await state_of(booted, one))["wood"] for one in players]


async def test_a_trade_commands_two_sleeping_rooms_and_pays_or_does_nothing(booted_town):
    people = [await settler(booted_town, 50) for _ in range(2)]
    ada, bob = (player for player, _, _ in people)
    for _, _, room in people:
        await room.drop()
    await booted_town.advance(100)
    assert not len(durable_rooms(booted_town.server).loaded)

    await buy_wood(booted_town, ada, bob, 4, 120)
    assert await reason_for(buy_wood(booted_town, ada, bob, 7, 1)) == "no_wood"
    assert await reason_for(buy_wood(booted_town, bob, ada, 15, 1)) == "no_wood"
    assert await reason_for(buy_wood(booted_town, ada, bob, 1, 31)) == "not_enough"
    gone = Sql("DELETE FROM offers WHERE id = $1", 1, or_refuse="sold")
    assert await reason_for(buy_wood(booted_town, ada, bob, 1, 1, sql=[gone])) == "sold"

    assert await wood_of(booted_town, ada, bob) == [14, 6]
    await booted_town.advance(10)
    assert await gold_of(booted_town, ada, bob) == [40, 280]


async def test_crossing_trades_all_go_through_and_conserve_everything(booted_town):
    players, dice = await settlers(booted_town, *[100] * 4), random.Random(1)
    pairs = [dice.sample(players, 2) for _ in range(12)]
    pairs += [pair[::-1] for pair in pairs]
    await asyncio.gather(*(buy_wood(booted_town, *pair, 1, 3) for pair in pairs[::2] + pairs[1::2]))
    assert await wood_of(booted_town, *players) == [10] * 4
    assert await gold_of(booted_town, *players) == [100] * 4


async def test_two_commands_for_one_room_apply_together_or_not_at_all(booted_town):
    people = [await settler(booted_town) for _ in range(2)]
    ada, bob = (player for player, _, _ in people)
    (room_id,) = {(await client.join_or_create("raid")).room_id for _, client, _ in people}

    def cheer(bobs):
        others = {bob: Trade(Command("cheer", bob, bobs))}
        return trade(
            booted_town, ada, None, "raid", command=Command("cheer", ada, 1), others=others
        )

    assert await reason_for(cheer(None)) == "silent"
    await cheer(2)
    raid = await booted_town.server.game("raid").simulation(room_id)
    assert raid.state["raiders"] == {ada: 1, bob: 2}


async def test_an_item_keeps_its_id_and_of_many_buyers_one_gets_it(booted_town, db_location):
    game = booted_town.server.game("base")
    seller, *buyers = await settlers(booted_town, 0, *[10] * 5)
    receipt = await trade(
        booted_town,
        seller,
        new_items=[{"name": "sword"}],
        sql=[Sql("INSERT INTO offers VALUES ($1, $2)", 1, "it's $2")],
        result="listed",
    )
    (sword,) = receipt.new_items
    assert receipt.result == "listed"

    def buy(buyer):
        others = {seller: Trade(give={sword: buyer})}
        sold = Sql("DELETE FROM offers WHERE id = $1", 1, or_refuse="sold")
        return trade(booted_town, buyer, pay={seller: {"gold": 10}}, others=others, sql=[sold])

    outcomes = await asyncio.gather(*map(buy, buyers), return_exceptions=True)
    (winner,) = (
        one for one, it in zip(buyers, outcomes, strict=True) if not isinstance(it, Refused)
    )
    assert [(it.id, it.data) for it in await game.items(winner)] == [(sword, {"name": "sword"})]
    assert (await game.items(seller), await game.sql("SELECT * FROM offers")) == ([], [])
    assert sorted(await gold_of(booted_town, seller, *buyers)) == [0, 10, 10, 10, 10, 10]

    await assert_clean_audit(booted_town.server, db_location)
    await game.sql("UPDATE items SET player_id = $1", seller)
    differences = "\n".join((await audit(booted_town.server, db_location))[0])
    assert f"still holds item {sword}" in differences and f"lacks item {sword}" in differences
    await game.sql("UPDATE items SET player_id = $1", winner)
    await prune(booted_town.server.db, game.now_ms() + 1)
    assert [item.id for item in await game.items(winner)] == [sword]


async def test_payments_leave_the_payee_asleep_and_outdate_none_of_its_plans(booted_town):
    game = booted_town.server.game("base")
    seller, _, room = await settler(booted_town)
    buyers = await settlers(booted_town, *[5] * 4)
    await room.drop()
    await booted_town.advance(30)

    def pay_all():
        return asyncio.gather(*(trade(booted_town, b, pay={seller: {"gold": 1}}) for b in buyers))

    await pay_all()
    assert durable_rooms(booted_town.server).loaded.get(room.room_id) is None
    plans = []

    async def plan(player):
        plans.append(await pay_all())
        return Trade(balances={"gold": -player.balances["gold"]})

    await game.trade(seller, plan)
    assert (len(plans), await gold_of(booted_town, seller)) == (1, [4])


async def test_a_player_that_a_plan_has_read_must_not_change_under_it(booted_town):
    game = booted_town.server.game("base")
    host, *guests = await settlers(booted_town, *[0] * 6)

    async def sign(guest):
        book = (await game.player(host)).profile or []
        await asyncio.sleep(0)
        return Trade(others={host: Trade(profile=[*book, guest.id])})

    await asyncio.gather(*(game.trade(guest, sign) for guest in guests))
    assert sorted((await game.player(host)).profile) == sorted(guests)


async def test_bad_trades_are_refused_and_change_nothing(booted_town):
    ada, bob = await settlers(booted_town, 10, 10)
    gift = Command("donate", ada, 1)
    for reason, fields in [
        ("not_found", {"pay": {"nobody": {"gold": 1}}}),
        ("not_found", {"pay": {"A" * 12: {"gold": 1}}}),
        ("not_found", {"give": {"no\0item": bob}}),
        ("not_found", {"give": {7: bob}}),
        ("not_found", {"spend_items": [None, ["a"]]}),
        ("invalid", {"pay": {bob: {"gold": -1}}}),
        ("invalid", {"pay": {ada: {"gold": 1}}}),
        ("invalid", {"others": {ada: Trade()}}),
        ("invalid", {"pay": {bob: {"go\0ld": 1}}}),
        ("not_enough", {"others": {bob: Trade(balances={"gold": -11})}}),
        ("too_large", {"pay": {f"{n:012}": {} for n in range(100)}}),
        ("too_large", {"new_items": [1] * 10_001}),
        ("too_large", {"result": "x" * 70_000}),
        ("too_large", {"others": {bob: Trade(balances={"gold": 10**300 - 10})}}),
        ("too_large", {"send": [Message("hall", Command("donate", ada, "x" * 70_000), home="a")]}),
        ("no_such_room", {"send": [Message("hall", gift, home="Nobody's")]}),
        ("no_such_room", {"send": [Message("typo", gift)]}),
    ]:
        assert await reason_for(trade(booted_town, ada, balances={"gold": 1}, **fields)) == reason
    with pytest.raises(LookupError, match="no 'typo'"):
        await trade(booted_town, ada, balances={"gold": 1}, send=[Job("typo")])
    broken = trade(booted_town, ada, balances={"gold": 1}, sql=[Sql("DELETE FROM typo")])
    failure, _ = await asyncio.gather(
        broken, trade(booted_town, bob, balances={"gold": 1}), return_exceptions=True
    )
    assert "typo" in str(failure)
    assert await gold_of(booted_town, ada, bob) == [10, 11]


async def test_a_key_outlives_history_and_gives_the_first_receipt(booted_town):
    game = booted_town.server.game("base")
    ada, bob = await settlers(booted_town, 0, 0)

    def redeem(player, key):
        return trade(booted_town, player, key, balances={"gems": 5}, new_items=[1], result=(1, 2))

    first = await redeem(ada, "daily")
    await prune(booted_town.server.db, game.now_ms() + 1)
    again = await redeem(ada, "daily")
    assert (again, again.result, first.is_repeat, again.is_repeat) == (first, [1, 2], False, True)
    assert not (await redeem(bob, "daily")).is_repeat
    assert await reason_for(redeem(ada, "")) == "invalid"
    assert await reason_for(redeem(ada, Key("daily", request="other"))) == "key_reused"

    shop = Key("receipt 1", request={"sku": 1}, whole_game=True)
    outcomes = await asyncio.gather(
        *(redeem(player, shop) for player in (ada, bob, ada, bob)), return_exceptions=True
    )
    told = sorted(it.reason if isinstance(it, Refused) else str(it.is_repeat) for it in outcomes)
    assert told == ["False", "True", "key_reused", "key_reused"]

    hourly = Key("hourly", seconds=3600)
    repeats = []
    for seconds in (3599, 2, 0):
        repeats.append((await redeem(bob, hourly)).is_repeat)
        await booted_town.advance(seconds)
    assert repeats == [False, True, False]
    assert sum([(await game.player(one)).balances["gems"] for one in (ada, bob)]) == 25


async def test_a_clients_command_with_a_key_can_be_sent_again(booted_town):
    ada, client, _ = await settler(booted_town, 10)
    raid = await client.join_or_create("raid")

    async def ask(key, payload, name="cheer"):
        await raid.send("relica.command", {"name": name, "payload": payload, "key": key})
        answer = await raid.wait_for("relica.answer")
        assert answer["key"] == key
        return answer.get("refused") or answer["result"]

    assert [await ask("a", 3), await ask("a", 3)] == [{"cheered": 3}] * 2
    assert [await ask("a", 4), await ask("b", 8), await ask("b", "x"), await ask("b", 1, "x")] == [
        *("key_reused", "not_enough", "invalid", "unknown_command")
    ]
    assert await raid.request("cheer", 1) == {"cheered": 1}
    assert not (await trade(booted_town, ada, "a", balances={"gold": 100})).is_repeat
    assert await gold_of(booted_town, ada) == [106]


@pytest.mark.parametrize("gold", [2**62 + 1, 10**250 + 1])
async def test_balances_are_exact_past_64_bits(db_location, gold):
    server = town(catalog={"gold": gold})
    async with boot(server, frozen=True, db=db_location, retention_days=0.001) as booted:
        ada, _, _ = await settler(booted, 2**63 - 1)
        bob, _, _ = await settler(booted)
        for seconds in (1, 1, 28, 30):
            await booted.advance(seconds)
        await trade(booted, ada, pay={bob: {"gold": 60 * gold - 1}})
        expected = [2**63, 120 * gold - 1]
        assert await gold_of(booted, ada, bob) == expected
        await assert_clean_audit(server, db_location)
        await prune(server.db, server.game("base").now_ms() + 1)
        assert await gold_of(booted, ada, bob) == expected
        await assert_clean_audit(server, db_location)


async def test_a_plan_may_read_a_player_through_another_type_of_the_wallet(booted_town):
    ada, bob = await settlers(booted_town, 0, 0)
    wood = Trade(Command("wood", bob, -4), command_optional=True)

    async def plan(_):
        await booted_town.server.game("raid").player(bob)
        return Trade(Command("wood", ada, 4), others={bob: wood})

    await booted_town.server.game("base").trade(ada, plan)
    assert await wood_of(booted_town, ada, bob) == [14, 6]


async def test_reading_a_player_of_another_wallet_does_not_bring_it_into_this_one():
    (server := town()).define("isle", type("Isle", (BaseRoom,), {"migrations": ()}))
    async with boot(server, frozen=True) as booted:
        (ada,) = await settlers(booted, 10)
        stranger = await server.game("isle").create_player("someone")

        async def plan(_):
            await server.game("isle").player(stranger.id)
            return Trade(pay={stranger.id: {"gold": 1}})

        assert await reason_for(server.game("base").trade(ada, plan)) == "not_found"


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"pay": {"bob": 5}}, "pay is like"),
        ({"give": ["item"]}, "give is like"),
        ({"balances": [("gold", 1)]}, "balances is like"),
        ({"others": [Trade()]}, "others is like"),
        ({"sql": ["DELETE FROM offers"]}, "is an Sql"),
    ],
)
def test_a_misshapen_trade_says_what_it_should_be(fields, advice):
    with pytest.raises(TypeError, match=advice):
        Trade(**fields)


class Counted(BaseRoom):
    """Its bell takes a row of the game's, waits at a gate, and takes another."""

    @classmethod
    def settle(cls, effect, payout):
        if effect[0] == "bell":
            payout.execute("UPDATE offers SET note = 'bell' WHERE id = 1")
            payout.execute("SELECT pg_advisory_xact_lock(7)")
            payout.execute("UPDATE offers SET note = 'bell' WHERE id = 2")


async def test_a_trades_sql_does_not_deadlock_with_an_effects(postgres):
    (server := Server()).define("base", Counted)
    async with boot(server, frozen=True, db=postgres.new_database()) as booted:
        (_, _, base), (bob, _, _) = await settler(booted), await settler(booted)
        await server.db.execute("INSERT INTO offers VALUES (1, ''), (2, '')")
        crossing = [Sql("UPDATE offers SET note = 'trade' WHERE id = $1", n) for n in (2, 1)]

        async def are_waiting(count):
            sql = """SELECT 1 FROM pg_stat_activity
                WHERE datname = current_database() AND wait_event_type = 'Lock'"""
            return len(await server.db.fetch(sql)) >= count

        async with server.db.transaction() as gate:
            await gate.execute("SELECT pg_advisory_xact_lock(7)")
            bell = asyncio.ensure_future(base.request("bell", 0))
            await eventually(lambda: are_waiting(1))
            plans = []
            planned = server.game("base").trade(
                bob, lambda _: plans.append(1) or Trade(sql=crossing)
            )
            traded = asyncio.ensure_future(planned)
            await eventually(lambda: are_waiting(2))
        await asyncio.gather(bell, traded)
        assert (len(plans), durable_rooms(server).stats.failed_transactions) == (1, 0)
        assert await server.db.fetch("SELECT note FROM offers") == [("trade",)] * 2
