"""Unwatched rooms sleep, and nobody can tell."""

import asyncio

import pytest

from relica import Trade
from relica.durable import forecast
from relica.sim import Command
from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms
from tests.support.orchard import Orchard, OrchardRoom, grower, held, release
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def _any_machine_is_fast_enough(monkeypatch):
    monkeypatch.setattr(forecast, "WAKING_SECONDS", 0.5)


def rooms_of(booted):
    return durable_rooms(booted.server)


async def fall_asleep(booted, *growers):
    """From here on, a test moves the clock without `advance`, which would wake every room."""
    for _, _, room in growers:
        await room.drop()
    await eventually(lambda: not rooms_of(booted).scheduler.watched)
    await booted.advance(20)
    await eventually(lambda: not len(rooms_of(booted).loaded))


async def saved_tick(booted):
    return (await booted.server.db.fetch("SELECT min(tick) FROM rooms"))[0][0]


class Giving(OrchardRoom):
    @classmethod
    def settle(cls, effect, payout):
        super().settle(effect, payout)
        payout.give(effect[3], effect[0])


async def read_player(game, player, client):
    return (await game.player(player.id)).balances["fruit"]


async def read_players_of(game, player, client):
    return (await game.players_of(player.account))[0].balances["fruit"]


async def read_items(game, player, client):
    return len(await game.items(player.id, limit=1000)) - 1


async def read_count(game, player, client):
    return await game.count_items(player.id) - 1


async def read_found(game, player, client):
    return 120 * len(await game.find_items(player.id, [f"{player.room_id}:2400:121#0"]))


async def read_simulation(game, player, client):
    return (await game.simulation(player.room_id)).tick // 20


async def read_in_a_trade(game, player, client):
    seen = []
    await game.trade(player.id, lambda now: seen.append(now) or Trade(balances={"fruit": -120}))
    return seen[0].balances["fruit"]


async def read_a_frame(game, player, client):
    return (await (await client.join_or_create("orchard")).wait_for("frame"))[0] // 20


READS = [value for name, value in list(globals().items()) if name.startswith("read_")]


async def test_every_read_shows_what_a_room_that_never_slept_would(db_location):
    async with boot(release(settle=Giving.settle), frozen=True, db=db_location) as booted:
        game, growers = booted.server.game("orchard"), [await grower(booted) for _ in READS]
        players = [await game.player_of(account) for account, _, _ in growers]
        await fall_asleep(booted, *growers)
        rooms_of(booted).clock.skip(100)

        for read, player, (_, client, _) in zip(READS, players, growers, strict=True):
            assert rooms_of(booted).loaded.get(player.room_id) is None
            assert await read(game, player, client) == 120, read.__name__
        await assert_clean_audit(booted.server, db_location)


async def test_a_room_wakes_when_due_plays_each_tick_once_and_commits_once(db_location):
    ticks = []

    class Counted(Orchard):
        def on_tick(self):
            ticks.append(self.tick)
            super().on_tick()

    async with boot(release(Counted), frozen=True, db=db_location, sleep_seconds=60) as booted:
        rooms = rooms_of(booted)
        await fall_asleep(booted, await grower(booted))
        ticks[:], commits = ticks[ticks.index(400) :], rooms.stats.room_commits
        rooms.clock.skip(63)

        async def has_slept_again():
            return await saved_tick(booted) == 83 * 20 and not len(rooms.loaded)

        await eventually(has_slept_again)
        assert rooms.stats.room_commits == commits + 1
        assert len(ticks) == len(set(ticks)) > 83
        await assert_clean_audit(booted.server, db_location)


async def test_a_slower_game_sleeps_less():
    played = []

    class Counted(Orchard):
        def on_tick(self):
            played.append(self.tick)
            super().on_tick()

    async with boot(release(Counted), frozen=True) as booted:
        rooms_of(booted).clock.processor_time = lambda: len(played) / 100
        await fall_asleep(booted, await grower(booted))
        ((due_in_ms,),) = await booted.server.db.fetch("SELECT due_ms - tick_time_ms FROM rooms")
    assert 50_000 <= due_in_ms < 150_000, "half a second buys 50 of its ticks, and a stride"


class Late(Orchard):
    def growth(self):
        return 1


@pytest.mark.parametrize("public", ["sql", "another player", "urgent", "a freed seat"])
async def test_what_others_can_see_is_not_slept_through(public):
    def settle(cls, effect, payout):
        OrchardRoom.settle(effect, payout)
        if effect[0] == "medal" and public == "sql":
            payout.execute("INSERT INTO news VALUES ($1)", effect[3])
        elif effect[0] == "medal" and public == "another player":
            payout.credit(payout.catalog["friend"], "cheers", 1)
        elif effect[0] == "medal" and public == "a freed seat":
            payout.release(effect[3])

    hooks = {"settle": classmethod(settle), "migrations": ["CREATE TABLE news (player TEXT)"]}
    if public == "urgent":
        hooks["is_urgent"] = classmethod(lambda cls, effect: effect[0] == "medal")
    async with boot(release(), frozen=True) as booted:
        friend = await booted.server.game("orchard").player_id_of("friend")
    server = release(Late, catalog={"crop": 1, "friend": friend}, **hooks)
    async with boot(server, frozen=True) as booted:
        await server.game("orchard").player_of("friend")
        await fall_asleep(booted, await grower(booted))
        ((due_in_ms,),) = await server.db.fetch("SELECT due_ms - tick_time_ms FROM rooms")
        assert due_in_ms == 80_000

        rooms_of(booted).clock.skip(80)
        await eventually(lambda: server.db.fetch("SELECT 1 FROM ledger WHERE name = 'medal'"))


async def test_a_new_release_gives_sleeping_rooms_due_times_of_its_own(db_location):
    async with boot(release(Late), frozen=True, db=db_location) as booted:
        await fall_asleep(booted, await grower(booted))
    urgent = classmethod(lambda cls, effect: effect[0] == "medal")
    async with boot(release(Late, is_urgent=urgent), frozen=True, db=db_location) as booted:
        sql = "SELECT 1 FROM rooms WHERE due_ms - tick_time_ms = 80000"
        await eventually(lambda: booted.server.db.fetch(sql))


async def test_a_restart_loads_nothing(db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        await fall_asleep(booted, *[await grower(booted) for _ in range(3)])
    async with boot(release(), frozen=True, db=db_location) as booted:
        await eventually(lambda: rooms_of(booted).census.sleeping == 3)
        assert rooms_of(booted).stats.rooms_woken == 0


async def test_a_new_catalog_applies_from_its_deploy_however_long_a_room_sleeps_on(db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        sleeper = await grower(booted)
        await fall_asleep(booted, sleeper)
        rooms_of(booted).clock.skip(30)
    for crop in (10, 100):
        async with boot(release(catalog={"crop": crop}), frozen=True, db=db_location) as booted:
            await rooms_of(booted).upkeep.cancel()  # As if it had not reached this room yet.
            rooms_of(booted).clock.skip(30)
            fruit = crop == 100 and (await held(booted, sleeper[0]))["fruit"]
    assert fruit == 50 * 1 + 30 * 10 + 30 * 100
    await assert_clean_audit(release(), db_location)


class Windfall(Orchard):
    """Unlike the first release, it pays an owner who has no trees."""

    def on_tick(self):
        if self.tick % 20 == 0:
            self.emit("fruit", self.state["owner"], 1)

    def quiet_ticks(self):
        return 19 - self.tick % 20


async def test_new_code_does_not_play_the_quiet_time_before_its_deploy(db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        sleeper = await grower(booted, 0)
        await fall_asleep(booted, sleeper)
        rooms_of(booted).clock.skip(86_400)
    async with boot(release(Windfall), frozen=True, db=db_location) as booted:
        await booted.advance(10)
        assert await held(booted, sleeper[0]) == {"fruit": 10}
    await assert_clean_audit(release(Windfall), db_location)
    await assert_clean_audit(release(), db_location)


async def test_a_join_finds_the_free_seat_of_a_sleeping_room(db_location):
    async with boot(release(max_players=2), frozen=True, db=db_location) as booted:
        first = await grower(booted, 2)
        await fall_asleep(booted, first, await grower(booted, 3))
        clients = [booted.client() for _ in range(2)]
        for client in clients:
            await client.sign_in_anonymously()

        assert (await clients[0].join("orchard", {"trees": 2})).room_id == first[2].room_id
        with pytest.raises(ServerError, match="no_open_room"):
            await clients[1].join("orchard", {"trees": 2})


async def test_the_limit_counts_rooms_in_memory_and_a_crowd_takes_turns_within_it(db_location):
    async with boot(release(), frozen=True, db=db_location, max_durable_rooms=3) as booted:
        rooms, game, growers = rooms_of(booted), booted.server.game("orchard"), []
        for _ in range(12):
            growers.append(await grower(booted))
            await growers[-1][2].drop()
        await fall_asleep(booted)
        rooms.clock.skip(2000)
        most, add = [0], rooms.loaded.add
        rooms.loaded.add = lambda room: (add(room), most.append(len(rooms.loaded)))[0]

        async def plant(account):
            player = await game.player_of(account)
            await game.trade(player.id, lambda _: Trade(Command("plant", player.id)))
            return player.balances["fruit"]

        assert await asyncio.gather(*(plant(account) for account, _, _ in growers)) == [2020] * 12
        assert max(most) == 3

        for _, client, _ in growers[:3]:
            await client.join_or_create("orchard")
        with pytest.raises(ServerError, match="no space"):
            await grower(booted)
