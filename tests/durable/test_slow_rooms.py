"""One slow room cannot hold up the rest, and a player who must wait sees a wait."""

import asyncio
import time

import pytest

from relica.testing import ServerError, boot
from tests.support.inside import durable_rooms
from tests.support.orchard import Endless, Orchard, grower, held, release
from tests.support.waiting import eventually


def burning(seconds, played):
    class Heavy(Orchard):
        def crop(self):
            played.append(self.state["trees"])
            time.sleep(seconds * (self.state["trees"] > 1))  # As good as burning them.
            return super().crop()

    return Heavy


async def test_slow_rooms_take_turns_with_sockets_and_with_other_rooms():
    played = []
    async with boot(release(burning(0.06, played)), frozen=True) as booted:
        for _ in range(3):
            await grower(booted, 2)
        account, client, room = await grower(booted, 1)
        durable_rooms(booted.server).clock.skip(600)
        await eventually(lambda: 2 in played)

        before = played.count(2)
        await client.get("/healthz")
        await room.request("plant")
        assert (await held(booted, account))["fruit"] == 600
        # Counted in slow ticks and not in seconds: there are 1,800 to play.
        assert played.count(2) - before < 60


async def test_after_an_outage_a_returning_player_goes_first_and_is_shown_the_wait(tmp_path):
    played, database = [], tmp_path / "game.db"
    async with boot(release(), frozen=True, db=database) as booted:
        for _ in range(10):
            await grower(booted, 2)
        account, client, _ = await grower(booted, 3)
        durable_rooms(booted.server).scheduler.halt()
        durable_rooms(booted.server).clock.skip(1000)

    server = release(burning(0.002, played))
    async with boot(server, frozen=True, db=database, db_timeout_seconds=0.5) as booted:
        await eventually(lambda: 2 in played)
        room = await booted.client(client.token).join_or_create("orchard")
        planting = asyncio.gather(room.request("plant"), room.request("plant"))
        status = await room.wait_for("status")
        assert status["state"] == "catching_up" and 0 < status["secondsBehind"] < 1000

        await planting
        assert played.count(2) < 3000, "the other ten rooms have 10,000 seconds to play"
        assert (await held(booted, account))["fruit"] == 3000
        while await room.wait_for("status") != {"state": "playing"}:
            pass
        assert (await room.wait_for("frame"))[:2] == [20_000, True]


async def test_a_hook_that_reads_a_player_waits_past_its_time_limit_for_a_catch_up():
    async def choose_player(cls, game, account, options):
        return (await game.player_of(account)).id

    server = release(burning(0.002, []), choose_player=classmethod(choose_player))
    async with boot(server, hook_seconds=1) as booted:
        _, client, first = await grower(booted, 2)
        durable_rooms(server).clock.skip(800)
        assert (await client.join_or_create("orchard")).room_id == first.room_id


async def test_a_shutdown_does_not_wait_for_a_turn_of_every_slow_room(tmp_path, monkeypatch):
    monkeypatch.setattr("relica.durable.rooms._LAST_TURNS_SECONDS", 0.1)
    played, db = [], tmp_path / "relica.db"
    async with boot(release(burning(0.06, played)), frozen=True, db=db) as booted:
        growers = [await grower(booted, 2) for _ in range(12)]
        rooms = durable_rooms(booted.server)
        rooms.clock.skip(5)
        await rooms.drain()
        assert len(played) < len(growers)
    async with boot(release(), frozen=True, db=db) as booted:
        await booted.advance(10)
        assert len({(await held(booted, account))["fruit"] for account, *_ in growers}) == 1


async def test_of_many_endless_rooms_the_first_is_paused_before_all_have_had_a_turn(tmp_path):
    tried, db = set(), tmp_path / "relica.db"

    class Counted(Endless):
        def crop(self):
            tried.add(self.state["room_id"])
            return super().crop()

    async with boot(release(), frozen=True, db=db) as booted:
        growers = [await grower(booted, 13) for _ in range(40)]
    async with boot(release(Counted), frozen=True, db=db, max_tick_seconds=0.05) as booted:
        rooms = durable_rooms(booted.server)
        rooms.clock.skip(5)
        await eventually(lambda: rooms.stats.rooms_paused)
        assert len(tried) < len(growers)


async def test_visits_to_a_paused_room_do_not_run_its_endless_migrator_again(tmp_path):
    runs, db = [], tmp_path / "relica.db"

    def migrate(state):
        runs.append(1)
        while True:
            pass

    newer = type("Newer", (Orchard,), {"version": 2, "migrators": {1: migrate}})
    async with boot(release(), frozen=True, db=db) as booted:
        _, client, _ = await grower(booted)
    async with boot(release(newer), frozen=True, db=db, max_tick_seconds=0.05) as booted:
        room = await booted.client(client.token).join_or_create("orchard")
        while await room.wait_for("status") != {"state": "paused"}:
            pass
        before = len(runs)
        for _ in range(3):
            with pytest.raises(ServerError, match="room_paused"):
                await room.request("plant")
        assert len(runs) == before
