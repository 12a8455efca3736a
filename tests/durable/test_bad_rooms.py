"""A room whose game code fails is paused with all that it has, and harms nobody else."""

import asyncio
from typing import ClassVar

import pytest

from relica.testing import ServerError, boot
from tests.support import orchard
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms
from tests.support.mine import Mine, MineRoom, heard, mine_server, miner
from tests.support.orchard import Orchard, grower, held, release
from tests.support.waiting import eventually

BAD_TICK = 200
UNSAVEABLE = {"key": {7: 1}, "tuple": (1, 2), "set": {1}, "large": 10**300}
ESCAPES = {"exit": SystemExit, "cancel": asyncio.CancelledError, "stop": StopIteration}


class Cursed(Mine):
    effects = (*Mine.effects, "bad_settle", "bad_sql", "stranger", "rollback", "left")
    hiccups = 0

    def on_create(self, options):
        super().on_create(options)
        self.state["curse"] = options.get("shaft")
        self._fail("create")

    def on_command(self, command):
        super().on_command(command)
        if command.name == "nap":
            if command.payload["ticks"] is None:
                raise StopIteration
            self.emit("bad_sql")
        if command.name == "pick":
            self.emit("bad_settle")
        if command.name == "leave":
            self.emit("left", command.player)

    def dig(self, miner):
        super().dig(miner)
        if self.tick == BAD_TICK:
            curse = self.state["curse"]
            self._fail("tick")
            if curse in ESCAPES:
                raise ESCAPES[curse]("no way on")
            while curse == "endless":
                pass
            if curse in ("bad_settle", "bad_sql", "stranger", "rollback"):
                self.emit(curse)
            if curse in UNSAVEABLE:
                self.state["loot"] = UNSAVEABLE[curse]
            if curse == "shared":
                self.state["loot"] = self.state["miners"]
            if curse == "attribute":
                self.loot = 1
            if curse == "hiccup" and Cursed.hiccups:
                Cursed.hiccups -= 1
                raise MemoryError

    def _fail(self, where):
        if self.state["curse"] == where:
            raise ZeroDivisionError(where)


class CursedRoom(MineRoom):
    simulation = Cursed

    @classmethod
    def settle(cls, effect, payout):
        if effect[0] == "bad_settle":
            payout.credit("anyone", "ore", -1)
        elif effect[0] == "bad_sql":
            payout.execute("INSERT INTO gem_log VALUES (NULL, NULL)")
        elif effect[0] == "rollback":
            payout.execute("-- On second thoughts:\n rollback")
        elif effect[0] == "stranger":
            payout.credit("anyone", "ore", 1)
        elif effect[0] == "left":
            payout.give(effect[3], "what it carried")
        else:
            super().settle(effect, payout)


@pytest.fixture
async def cursed(db_location):
    server = mine_server(CursedRoom)
    async with boot(server, frozen=True, db=db_location, max_tick_seconds=0.1) as booted:
        yield booted


async def faults(booted):
    sql = "SELECT room_id, tick, detail FROM relica_faults JOIN rooms ON rooms.id = room_id"
    return {room_id: (tick, detail) for room_id, tick, detail in await booted.server.db.fetch(sql)}


CURSES = {
    "tick": "ZeroDivisionError: tick (test_bad_rooms.py:",
    "endless": "was still running",
    "bad_settle": "0 or more",
    "bad_sql": "null",
    "rollback": "cannot ROLLBACK",
    "stranger": "not the id of any player",
    **dict.fromkeys(ESCAPES, "no way on"),
    **dict.fromkeys([*UNSAVEABLE, "shared", "attribute"], "loot"),
}


@pytest.mark.parametrize("watched", [True, False], ids=["watched", "unwatched"])
async def test_a_room_that_fails_is_paused_alone_at_its_last_good_tick(
    cursed, db_location, watched
):
    others = await asyncio.gather(*(miner(cursed, shaft=n) for n in range(3)))
    victims = {curse: await miner(cursed, shaft=curse) for curse in CURSES}
    for _, room in () if watched else victims.values():
        await room.drop()
    await cursed.advance(3)
    await cursed.advance(17)

    recorded = await faults(cursed)
    assert len(recorded) == len(CURSES)
    for curse, (client, room) in victims.items():
        tick, detail = recorded[room.room_id]
        assert tick == BAD_TICK - 1 and CURSES[curse].lower() in detail.lower(), curse
        me = await client.get("/me")
        assert me["room"] == room.room_id and me["ore"] >= 9
        room = room if watched else await client.join_or_create("mine")
        while await room.wait_for("status") != {"state": "paused"}:
            pass
        with pytest.raises(ServerError, match="room_paused"):
            await room.request("nap")
        await room.request("leave")
        me = await client.get("/me")
        assert me["room"] is None and "what it carried" in [gem["data"] for gem in me["gems"]]
    for other, its_room in others:
        assert len(heard(its_room, "ore")) == 20
        assert (await other.get("/me"))["ore"] == sum(e[4] for e in heard(its_room, "ore"))
    await assert_clean_audit(cursed.server, db_location)


async def test_a_room_that_fails_once_goes_on_and_its_watcher_misses_no_reward(
    cursed, db_location, monkeypatch
):
    monkeypatch.setattr(Cursed, "hiccups", 1)
    client, room = await miner(cursed, shaft="hiccup")
    await cursed.advance(5)
    await cursed.advance(6)
    await eventually(lambda: len(heard(room, "ore")) == 11)

    assert Cursed.hiccups == 0 and room.close_code is None
    assert (await client.get("/me"))["ore"] == sum(event[4] for event in heard(room, "ore"))
    await assert_clean_audit(cursed.server, db_location)


async def test_a_command_that_raises_fails_alone_and_leaves_no_trace(cursed, db_location, caplog):
    _, room = await miner(cursed)
    with pytest.raises(ServerError, match="handling 'nap' failed"):
        await room.request("nap")
    await cursed.advance(10)
    with pytest.raises(ServerError, match="handling 'pick' failed"):
        await room.request("pick")
    await cursed.advance(1)
    assert len(heard(room, "dig")) == 11 and not heard(room, "did")
    assert "StopIteration" in caplog.text
    await assert_clean_audit(cursed.server, db_location)


async def test_a_command_whose_sql_fails_takes_no_other_command_with_it(cursed, db_location):
    (_, guilty), (client, innocent), _ = [await miner(cursed) for _ in range(3)]
    await cursed.advance(2)
    outcomes = await asyncio.gather(
        guilty.request("nap", {"ticks": 5}), innocent.request("leave"), return_exceptions=True
    )
    assert "handling 'nap' failed" in str(outcomes[0]) and outcomes[1] is None
    assert (await client.get("/me"))["room"] is None and await faults(cursed) == {}
    await assert_clean_audit(cursed.server, db_location)


async def test_a_room_that_cannot_be_created_takes_no_seat(cursed):
    with pytest.raises(ServerError):
        await miner(cursed, shaft="create")
    assert await cursed.server.db.fetch("SELECT * FROM relica_seats") == []
    assert not len(durable_rooms(cursed.server).loaded)


async def test_a_command_that_leaves_a_state_that_a_restore_would_change_fails(caplog):
    class Quests(Orchard):
        def on_command(self, command):
            super().on_command(command)
            if command.name == "plant":
                self.state["claimed"] = {7: True}
                self.emit("medal", command.player, 1)

    async with boot(release(Quests), frozen=True) as booted:
        account, _, room = await grower(booted)
        with pytest.raises(ServerError, match="handling 'plant' failed"):
            await room.request("plant")
        await booted.advance(2)
        assert await held(booted, account) == {"fruit": 2}
    assert "state.claimed has the key 7" in caplog.text


@pytest.mark.parametrize("trouble", ["float", "endless"])
async def test_a_failing_view_troubles_only_the_watchers(trouble, caplog):
    class Blind(Orchard):
        def view(self):
            while trouble == "endless" and self.state["trees"] == 2:
                pass
            return {"orchard": (0.5 if self.state["trees"] == 2 else self.state["trees"],)}

    async with boot(release(Blind), frozen=True, max_tick_seconds=0.1) as booted:
        account, _, room = await grower(booted)
        await room.request("plant")
        await eventually(lambda: room.errors)
        await booted.advance(5)
        assert [str(error).split(":")[0] for error in room.errors] == ["view_failed"]
        assert await held(booted, account) == {"fruit": 10} and len(heard(room, "fruit")) == 5
        await room.request("plant")
        while trouble == "float" and (await room.wait_for("frame"))[2] != [["orchard", 1, 3]]:
            pass
    assert caplog.text.count("cannot be shown") == 1


class SettleTypo(orchard.OrchardRoom):
    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], effect[0], effect[5])


class SqlTypo(orchard.OrchardRoom):
    @classmethod
    def settle(cls, effect, payout):
        super().settle(effect, payout)
        payout.execute("INSERT INTO no_such_table VALUES ($1)", effect[3])


class MigratorTypo(Orchard):
    version = 2
    migrators: ClassVar = {1: lambda state: state["no such key"]}


class MigratesThenFails(orchard.Typo):
    version = 2
    migrators: ClassVar = {1: lambda state: state.update(lamps=3)}


BAD_RELEASES = {
    "tick": lambda: release(orchard.Typo),
    "settle": lambda: release(settle=SettleTypo.__dict__["settle"]),
    "sql": lambda: release(settle=SqlTypo.settle),
    "migrator": lambda: release(MigratorTypo),
    "after a migrator": lambda: release(MigratesThenFails),
}


@pytest.mark.parametrize("bad", BAD_RELEASES)
async def test_a_rollback_is_all_that_a_paused_room_needs(bad, db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        growers = [await grower(booted, trees) for trees in (1, 2)]
        await booted.advance(5)
    # So short a retention would prune the rooms, were they taken for ended.
    async with boot(
        BAD_RELEASES[bad](), frozen=True, db=db_location, retention_days=1e-6
    ) as booted:
        await booted.advance(600)
        paused = await booted.server.db.fetch("SELECT id FROM relica_faults")
        assert len(paused) == 2 and len(set(map(tuple, paused))) == 1, "they share a fault"
        assert await held(booted, growers[0][0]) == {"fruit": 5}
    async with boot(release(), frozen=True, db=db_location) as booted:
        await booted.advance(5)
        for trees, (account, _, _) in enumerate(growers, 1):
            assert await held(booted, account) == {"fruit": trees * 610, "medal": 1}
        assert await faults(booted) == {}
        await assert_clean_audit(booted.server, db_location)


async def test_a_seat_can_be_taken_away_even_where_leaving_fails(db_location):
    async with boot(release(), frozen=True, db=db_location) as booted:
        account, _, _ = await grower(booted)
    async with boot(release(MigratorTypo), frozen=True, db=db_location) as booted:
        game = booted.server.game("orchard")
        await game.unseat((await game.player_of(account)).id)
        assert (await game.player_of(account)).room_id is None
        assert [row[0] for row in await game.sql("SELECT status FROM rooms")] == ["finished"]
    await assert_clean_audit(release(), db_location)
