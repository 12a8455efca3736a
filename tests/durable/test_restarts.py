"""What a room makes of the save, the code and the time that it finds after a restart."""

import time
from contextlib import asynccontextmanager
from typing import ClassVar

import pytest

from relica.store import open_database
from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit, audit
from tests.support.mine import Mine, MineRoom, heard, mine_server, miner
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def wall(monkeypatch):
    """The wall clock at which each frozen server starts."""
    clock = {"now": 1_800_000_000}
    monkeypatch.setattr(time, "time", lambda: clock["now"])
    return clock


@pytest.fixture
async def saved(db_location, wall):
    """A server that has stopped after a minute's play. Gives a way to start another."""
    async with boot(mine_server(), frozen=True, db=db_location) as booted:
        client, room = await miner(booted)
        await booted.advance(60)
        me = await client.get("/me")
    wall["now"] += 60

    @asynccontextmanager
    async def restart(room_class=MineRoom):
        async with boot(mine_server(room_class), frozen=True, db=db_location) as booted:
            yield booted, booted.client(client.token)

    restart.me, restart.close_code = me, await room.wait_closed()
    return restart


async def sql(location, statement, *params):
    database = await open_database(location)
    try:
        return [tuple(row) for row in await database.fetch(statement, *params)]
    finally:
        await database.close()


async def tick_on_return(client):
    room = await client.join_or_create("mine")
    return (await room.wait_for("frame"))[0], room


def playing(game, **attributes):
    return type("Room", (MineRoom,), {"simulation": game, **attributes})


async def test_a_shutdown_saves_and_tells_clients_to_come_back(saved, db_location):
    assert saved.close_code == 4010
    assert await sql(db_location, "SELECT tick FROM rooms") == [(1200,)]


async def test_a_long_downtime_is_played_and_paid_in_full(saved, db_location, wall):
    wall["now"] += 6 * 3600
    async with saved() as (booted, client):
        assert (await tick_on_return(client))[0] == 1200 + 6 * 72_000
        await booted.advance(0)
        assert (await client.get("/me"))["ore"] > 6 * 3600
        await assert_clean_audit(booted.server, db_location)


async def test_a_wall_clock_set_back_takes_nothing_back(saved, db_location, wall):
    wall["now"] -= 86_400
    async with saved() as (booted, client):
        assert (await tick_on_return(client))[0] == 1200
        assert await client.get("/me") == saved.me
        await booted.advance(5)
        await assert_clean_audit(booted.server, db_location)


@pytest.mark.parametrize("damage", ["flipped", "cut", "empty", "missing"])
async def test_a_damaged_save_is_rebuilt_from_the_journal(saved, db_location, damage):
    ((state,),) = await sql(db_location, "SELECT state FROM relica_saves")
    damaged = {"flipped": state[:40] + bytes([state[40] ^ 1]) + state[41:], "cut": state[:-9]}
    await sql(db_location, "UPDATE relica_saves SET state = $1", damaged.get(damage, b""))
    if damage == "missing":
        await sql(db_location, "DELETE FROM relica_saves")
    async with saved() as (booted, client):
        tick, room = await tick_on_return(client)
        await booted.advance(5)
        assert (tick, len(heard(room, "ore"))) == (1200, 5)
        await assert_clean_audit(booted.server, db_location)


async def test_with_its_journal_lost_too_the_room_is_paused_and_nothing_more_is_lost(
    saved, db_location
):
    await sql(db_location, "UPDATE relica_saves SET state = $1", b"junk")
    await sql(db_location, "UPDATE journal SET state = $1", b"junk")
    await assert_paused_untouched(saved, db_location, MineRoom, "is damaged")


async def test_a_new_catalog_applies_from_now_and_the_downtime_is_played_by_the_old(
    saved, db_location, wall
):
    wall["now"] += 100
    async with saved(playing(Mine, catalog={"richness": 100_000})) as (booted, client):
        await tick_on_return(client)
        await booted.advance(0)
        assert (await client.get("/me"))["ore"] <= 9 * 160
        await booted.advance(30)
        assert (await client.get("/me"))["ore"] > 100_000
        await assert_clean_audit(booted.server, db_location)
    assert await sql(db_location, "SELECT tick FROM journal WHERE kind = 'catalog'") == [(3200,)]


class NextEngine(Mine):
    def dig(self, miner):
        self.emit("rumble")
        super().dig(miner)


async def test_new_rules_are_noticed_and_the_audit_says_what_it_cannot_verify(saved, db_location):
    async with saved(playing(NextEngine)) as (booted, client):
        _, room = await tick_on_return(client)
        await booted.advance(30)
        earned = sum(event[4] for event in heard(room, "ore"))
        assert (await client.get("/me"))["ore"] == saved.me["ore"] + earned
        differences, _, checked = await audit(booted.server, db_location)
        assert (differences, checked.ticks_replayed, checked.ticks_skipped) == ([], 600, 1200)


async def test_new_code_never_meets_the_old_catalog(saved, db_location, wall):
    class WithBonus(Mine):
        def dig(self, miner):
            super().dig(miner)
            self.emit("ore", miner["id"], self.catalog["bonus"])

    wall["now"] += 100
    async with saved(playing(WithBonus, catalog={"richness": 1, "bonus": 4})) as (_, client):
        assert (await client.get("/me"))["ore"] == saved.me["ore"] + 5 * 100


class NextShape(Mine):
    version = 2
    migrators: ClassVar = {1: lambda state: state.update(lamps=3)}

    def view(self):
        return {"mine": (self.state["lamps"],)}


class ForgotItsMigrator(Mine):
    version = 3
    migrators: ClassVar = {2: NextShape.migrators[1]}


async def assert_paused_untouched(saved, db_location, room_class, reason):
    saves = "SELECT state, tick, state_version FROM relica_saves JOIN rooms ON id = room_id"
    before = await sql(db_location, saves)
    async with saved(room_class) as (booted, client):
        room = await client.join_or_create("mine")
        assert await room.wait_for("status") == {"state": "paused"}
        with pytest.raises(ServerError, match="room_paused"):
            await room.request("leave")
        await booted.advance(10)
        assert (await client.get("/me"))["room"] == saved.me["room"]
    assert await sql(db_location, saves) == before
    assert reason in (await sql(db_location, "SELECT detail FROM relica_faults"))[0][0]


class BrokenMigrator(Mine):
    version = 2
    migrators: ClassVar = {1: lambda state: state["no such key"]}


async def test_a_migrator_that_raises_never_counts_against_the_room(saved, db_location):
    await sql(db_location, "UPDATE rooms SET status = 'playing', owner = 'dead', crashes = 5")

    await assert_paused_untouched(saved, db_location, playing(BrokenMigrator), "no such key")

    rooms = await sql(db_location, "SELECT status, owner, crashes FROM rooms")
    assert rooms == [("paused", "", 0)]


async def test_a_room_whose_owner_has_been_forgotten_is_taken_up_unasked(saved, db_location, wall):
    await sql(db_location, "UPDATE rooms SET status = 'playing', owner = 'lost', due_ms = NULL")
    wall["now"] += 10

    async with saved() as (booted, _):
        await eventually(lambda: booted.server.db.fetch("SELECT 1 FROM rooms WHERE tick = 1400"))


async def test_a_newer_save_waits_paused_until_code_that_reads_it_is_back(saved, db_location):
    forgetful = playing(ForgotItsMigrator)
    await assert_paused_untouched(saved, db_location, forgetful, "no migrator from version 1 to 2")

    async with saved(playing(NextShape)) as (booted, client):
        room = await client.join_or_create("mine")
        assert (await room.wait_for("frame"))[2] == [["mine", 1, 3]]
        await booted.advance(5)

    newer = "is version 2, but this code reads up to version 1"
    await assert_paused_untouched(saved, db_location, MineRoom, newer)
    async with saved(playing(NextShape)) as (booted, client):
        assert (await tick_on_return(client))[0] == 20 * (60 + 10 + 5 + 10)
        await assert_clean_audit(booted.server, db_location)
