"""A newcomer's slip is named, or harmless. It never silently pays nothing."""

import pytest

from relica import DurableRoom, Trade
from relica.errors import SetupError
from relica.rooms.durable.specs import game_specs
from relica.sim import Simulation
from relica.testing import ServerError, boot
from tests.support.mine import Mine, MineRoom, heard, mine_server, miner


async def later(*_):
    pass


class Game(Mine):
    effects = ()


@pytest.mark.parametrize(
    ("attributes", "complaint"),
    [
        ({"settle": classmethod(later)}, "cannot have an async settle"),
        ({"plan_join": later}, "needs @classmethod on plan_join"),
        ({"on_create": later}, "cannot override on_create"),
        ({"settle": vars(DurableRoom)["settle"]}, "has no `settle`"),
        ({"maxPlayers": 3}, "maxPlayers is spelt max_players"),
        ({"onJoin": later}, "onJoin is spelt on_join"),
        ({"commands": {"join": None}}, "plan_join sends it"),
        ({"migrations": "CREATE TABLE t (n INT)"}, "list of steps"),
        ({"simulation": Game}, "name the paying events in Game.effects"),
    ],
)
def test_a_mistaken_class_is_refused_before_it_serves(attributes, complaint):
    with pytest.raises(SetupError, match=complaint):
        game_specs(mine_server(type("Room", (MineRoom,), attributes)).matchmaker)


async def test_a_game_that_ignores_seats_can_still_be_joined_and_left():
    class Empty(DurableRoom):
        simulation = Simulation

    async with boot(mine_server(Empty), frozen=True) as booted:
        client, room = await miner(booted)
        await room.request("leave")
        assert (await client.get("/me"))["room"] is None


async def test_a_plan_that_names_only_a_price_still_sends_its_command():
    class Priced(MineRoom):
        @classmethod
        def plan_command(cls, game, player, command):
            return Trade(balances={"ore": 1})

    async with boot(mine_server(Priced), frozen=True) as booted:
        client, room = await miner(booted)
        await room.request("pick")
        assert heard(room, "did") and (await client.get("/me"))["ore"] == 1


async def test_a_plan_that_trades_is_refused_instead_of_waiting_on_itself():
    class Nested(MineRoom):
        @classmethod
        async def plan_command(cls, game, player, command):
            await game.trade(player.id, lambda _: Trade())

    async with boot(mine_server(Nested), frozen=True, db_timeout_seconds=2) as booted:
        _, room = await miner(booted)
        with pytest.raises(ServerError, match="busy"):
            await room.request("pick")
