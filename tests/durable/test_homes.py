"""Rooms that last, one wallet for several room types, and the cap on time away."""

import asyncio
import json

import pytest

from relica import Message, Server, SetupError, Trade
from relica.sim import Command
from relica.store.retention import prune
from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms
from tests.support.orchard import grower, held, release
from tests.support.town import Base, BaseRoom, gold_of, settler, state_of, town


class Camp(Base):
    """A base that can do without a name."""

    def on_create(self, options):
        super().on_create({"home": None})


async def test_a_home_plays_on_with_nobody_seated_and_only_its_owner_gets_in(booted_town):
    ada, client, base = await settler(booted_town)
    await base.request("wood", 5)
    await base.request("leave")
    await base.wait_closed()
    await booted_town.advance(300)
    assert not len(durable_rooms(booted_town.server).loaded)
    durable_rooms(booted_town.server).clock.skip(20)  # Nothing wakes it but the read.
    assert await gold_of(booted_town, ada) == [320]

    stranger = booted_town.client()
    await stranger.sign_in_anonymously()
    with pytest.raises(ServerError, match="forbidden"):
        await stranger.join_by_id(base.room_id)
    with pytest.raises(ServerError, match="no_open_room"):
        await stranger.join("base")
    assert (await client.create("base")).room_id == base.room_id
    assert (await state_of(booted_town, ada))["wood"] == 15


async def test_a_name_has_one_room_however_many_ask_at_once(booted_town):
    clients = [(await settler(booted_town))[1] for _ in range(4)]
    halls = booted_town.server.game("hall")
    joins = (client.join_or_create("hall", {"guild": "Red"}) for client in clients)
    room_id, *rooms = await asyncio.gather(halls.home("Red"), *joins)
    assert {room.room_id for room in rooms} == {room_id}
    with pytest.raises(ServerError, match="already_seated"):
        await clients[0].join_or_create("hall", {"guild": "Blue"})
    for name in (None, "", "x" * 201, "a\0b", ["Red"]):
        with pytest.raises(ServerError, match="invalid"):
            await clients[0].join_or_create("hall", {"guild": name})
    assert await halls.find_home("Blue") is None


async def test_the_game_ends_a_home_and_its_name_is_free_again(booted_town):
    ada, client, base = await settler(booted_town)
    await booted_town.advance(5)
    await base.request("razed")
    await booted_town.advance(5)
    assert await gold_of(booted_town, ada) == [5]
    assert (await client.join_or_create("base")).room_id != base.room_id


async def test_deleting_an_account_ends_its_home(booted_town):
    ada, _, _ = await settler(booted_town)
    game = booted_town.server.game("base")
    await booted_town.server.accounts.delete((await game.player(ada)).account)
    assert await game.find_home(ada) is None


async def test_a_room_from_before_its_type_was_persistent_becomes_a_home(db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        account, client, room = await grower(booted, trees=3)
    async with boot(release(persistent=True), frozen=True, db=db_location) as booted:
        client = booted.client(client.token)
        await (await client.join_or_create("orchard")).request("leave")
        assert (await client.join_or_create("orchard")).room_id == room.room_id
        await booted.advance(2)
        assert (await held(booted, account))["fruit"] == 6


async def test_such_a_room_gets_the_messages_for_its_name(db_location):
    async with boot(town(persistent=False, simulation=Camp), frozen=True, db=db_location) as booted:
        ada, _, _ = await settler(booted)
    async with boot(server := town(simulation=Camp), frozen=True, db=db_location) as booted:
        gift = Message("base", Command("wood", "a stranger", 3), home=ada)
        await server.game("base").trade(ada, lambda _: Trade(send=[gift]))
        await booted.advance(0)
        assert (await state_of(booted, ada))["wood"] == 13


async def test_a_room_made_during_a_rollback_does_not_lock_its_player_out(db_location):
    token = None
    for persistent in (True, False):
        async with boot(release(persistent=persistent), frozen=True, db=db_location) as booted:
            client = booted.client(token)
            token or await client.sign_in_anonymously()
            token, room = client.token, await client.join_or_create("orchard", {"trees": 1})
            if persistent:
                await room.request("leave")
    async with boot(release(persistent=True), frozen=True, db=db_location) as booted:
        assert (await booted.client(token).join_or_create("orchard")).room_id == room.room_id


async def test_room_types_share_a_wallet_and_each_has_its_own_seat(booted_town):
    ada, client, base = await settler(booted_town)
    raid = await client.join_or_create("raid")
    await raid.drop()
    await booted_town.advance(60)
    durable_rooms(booted_town.server).clock.skip(10)
    assert await gold_of(booted_town, ada) == [70 + 700]
    seats = [(await booted_town.server.game(one).player(ada)).room_id for one in ("base", "raid")]
    assert seats == [base.room_id, raid.room_id]


async def test_a_wallet_with_players_in_it_cannot_be_left_behind(db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        await grower(booted)
    with pytest.raises(SetupError, match="wallet = 'orchard'"):
        async with boot(release(wallet="farm"), db=db_location):
            pass


@pytest.mark.parametrize("sleep_seconds", [0, 600])
async def test_a_room_earns_for_as_long_as_its_cap_and_goes_on_at_a_return(
    db_location, sleep_seconds
):
    server = town(max_away_seconds=1000, spectators=True)
    settings = {"frozen": True, "db": db_location, "sleep_seconds": sleep_seconds}
    async with boot(server, **settings) as booted:
        ada, client, base = await settler(booted)
        await booted.advance(1500)
        await booted.client().join_by_id(base.room_id)
        await base.leave()
        await booted.advance(700)
        assert await gold_of(booted, ada) == [2200]
    async with boot(server, **settings) as booted:
        for _ in range(2):
            await booted.advance(5000)
            assert await gold_of(booted, ada) == [2500]
        assert await server.db.fetch("SELECT due_ms FROM rooms") == [(None,)]

        base = await booted.client(client.token).join_or_create("base")
        await base.request("wood", 1)
        await booted.advance(10)
        await base.leave()
        assert await gold_of(booted, ada) == [2510]
        game = server.game("base")
        assert abs((await game.simulation(base.room_id)).now_ms - game.now_ms()) <= 50
    async with boot(server, **settings) as booted:
        await booted.advance(5000)
        assert await gold_of(booted, ada) == [3510]
        await assert_clean_audit(server, db_location)


async def test_a_seat_in_a_type_that_is_rolled_back_does_not_lock_its_player_out(db_location):
    async with boot(town(), frozen=True, db=db_location) as booted:
        ada, client, _ = await settler(booted, 5)
        await client.join_or_create("raid")
        await booted.server.game("hall").home(ada)
    (server := Server()).define("base", BaseRoom)
    async with boot(server, frozen=True, db=db_location) as booted:
        await booted.client(client.token).join_or_create("base")
        await booted.advance(2)
        assert await gold_of(booted, ada) == [7]
    async with boot(town(), frozen=True, db=db_location) as booted:
        assert await gold_of(booted, ada) == [27]


async def test_a_home_gets_the_options_of_its_definition_whoever_makes_it():
    (server := Server()).define("base", BaseRoom, options={"size": 3})
    async with boot(server, frozen=True) as booted:
        ada, _, _ = await settler(booted)
        await server.game("base").home("Red", {"size": 1, "flag": "red"})
        made = [json.loads(text) for (text,) in await server.db.fetch("SELECT options FROM rooms")]
    assert sorted(made, key=len) == [
        *({"home": ada, "size": 3}, {"home": "Red", "size": 3, "flag": "red"})
    ]


async def test_a_room_that_stands_still_takes_messages_and_forgets_the_old_ones(db_location):
    server, day = town(max_away_seconds=1), 86_400
    async with boot(server, frozen=True, db=db_location) as booted:
        ada, client, base = await settler(booted)
        await base.leave()
        game, gift = server.game("base"), Trade(send=[Message("base", Command("wood", ada, 1))])
        for _ in range(4):
            await booted.advance(20 * day)
            for _ in range(2):
                await game.trade(ada, lambda _: gift)
                await booted.advance(0)
        await prune(server.db, game.now_ms() - 30_000 * day)
        kinds = [kind for (kind,) in await server.db.fetch("SELECT kind FROM journal")]
        assert (kinds.count("start"), kinds.count("message")) == (3, 6)
        assert (await state_of(booted, ada))["wood"] == 18

        await client.join_or_create("base")
        await booted.advance(5)
        assert await gold_of(booted, ada) == [6]
        await assert_clean_audit(server, db_location)
