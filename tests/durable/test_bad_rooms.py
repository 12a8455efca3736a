"""A room whose game code fails harms nobody else."""

import asyncio

import pytest

from relica.durable.replay import read_history
from relica.durable.reproduction import Reproduction
from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit
from tests.support.mine import Mine, MineRoom, heard, mine_server, miner
from tests.support.waiting import eventually

BAD_TICK = 200


class Cursed(Mine):
    effects = (*Mine.effects, "bad_settle", "bad_sql", "stranger", "left")
    hiccups = 0

    def on_create(self, options):
        super().on_create(options)
        self.state["curse"] = options.get("shaft")
        self._fail("create")

    def on_command(self, command):
        super().on_command(command)
        if command.name == "nap":
            raise StopIteration
        if command.name == "pick":
            self.emit("bad_settle")
        if command.name == "leave":
            self.emit("left", command.player)

    def dig(self, miner):
        super().dig(miner)
        if self.tick == BAD_TICK:
            self._fail("tick")
            if self.state["curse"] in ("bad_settle", "bad_sql", "stranger"):
                self.emit(self.state["curse"])
            if self.state["curse"] == "hiccup" and Cursed.hiccups:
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
        elif effect[0] == "stranger":
            payout.credit("anyone", "ore", 1)
        elif effect[0] == "left":
            payout.give(effect[3], "what it carried")
        else:
            super().settle(effect, payout)


@pytest.fixture
async def cursed(db_location):
    async with boot(mine_server(CursedRoom), frozen=True, db=db_location) as booted:
        yield booted


@pytest.mark.parametrize(
    ("curse", "error"),
    [
        ("tick", "ZeroDivisionError: tick"),
        ("bad_settle", "0 or more"),
        ("bad_sql", "null"),
        ("stranger", "not the id of any player"),
    ],
)
async def test_a_room_that_keeps_failing_is_set_aside_alone(cursed, db_location, curse, error):
    others = await asyncio.gather(*(miner(cursed, shaft=n) for n in range(5)))
    client, room = await miner(cursed, shaft=curse)
    await cursed.advance(5)
    await cursed.advance(15)

    assert await room.wait_closed() == 4002
    assert "room_set_aside" in str(room.errors[0])
    me = await client.get("/me")
    assert me["room"] is None and me["ore"] >= 5
    assert "what it carried" in [gem["data"] for gem in me["gems"]]
    for other, its_room in others:
        assert len(heard(its_room, "ore")) == 20
        assert (await other.get("/me"))["ore"] == sum(e[4] for e in heard(its_room, "ore"))
    await assert_clean_audit(cursed.server, db_location)

    keeper = cursed.server.matchmaker.durable.keeper
    assert (keeper.stats.rooms_reloaded, keeper.stats.rooms_set_aside) == (1, 1)
    history = await read_history(keeper.database, room.room_id)
    reproduction = await Reproduction.of(*history, keeper.shelf)
    assert error.lower() in reproduction.error.lower()
    if curse in ("tick", "bad_settle"):
        with pytest.raises((ZeroDivisionError, ValueError)):
            reproduction.play()


async def test_a_room_that_fails_once_is_reloaded_and_its_watcher_misses_no_reward(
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


async def test_a_room_that_cannot_be_created_takes_no_seat(cursed):
    with pytest.raises(ServerError):
        await miner(cursed, shaft="create")
    assert await cursed.server.db.fetch("SELECT id FROM players WHERE room_id IS NOT NULL") == []
    assert cursed.server.matchmaker.durable.keeper.roster.runs == {}
