"""A newcomer's slip is named, or harmless. It never silently pays nothing."""

import pytest

from relica import DurableRoom, Trade
from relica.errors import SetupError
from relica.sim import Simulation
from relica.testing import ServerError, boot
from tests.support.inside import specs_of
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
        ({"wants_private": classmethod(later), "persistent": True}, "`home_name` says who"),
        ({"on_create": later}, "cannot override on_create"),
        ({"settle": vars(DurableRoom)["settle"]}, "has no `settle`"),
        ({"maxPlayers": 3}, "maxPlayers is spelt max_players"),
        ({"onJoin": later}, "onJoin is spelt on_join"),
        ({"commands": {"join": None}}, "plan_join sends it"),
        ({"migrations": "CREATE TABLE t (n INT)"}, "list of steps"),
        ({"simulation": Game}, "name the paying events in Game.effects"),
        ({"simulation": type("Next", (Mine,), {"version": 2})}, "Next.migrators must be 1"),
        ({"on_leave": lambda self, client: None}, r"must take \(self, client, code\)"),
        ({"on_message": later}, "would never be called"),
        ({"onBeforeShutdown": later}, "is spelt on_shutdown"),
    ],
)
def test_a_mistaken_class_is_refused_before_it_serves(attributes, complaint):
    with pytest.raises(SetupError, match=complaint):
        specs_of(mine_server(type("Room", (MineRoom,), attributes)))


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


@pytest.mark.parametrize(
    ("plan", "complaint"),
    [
        (Trade(), "takes a function"),
        (lambda _: None, "must return a Trade"),
        (lambda _: Trade("pick"), "is a Command or None"),
        (lambda _: Trade(spend_items="abc"), "a list of ids"),
    ],
)
async def test_a_mistaken_trade_is_named(plan, complaint):
    async with boot(mine_server(), frozen=True) as booted:
        game = booted.server.game("mine")
        with pytest.raises(TypeError, match=complaint):
            await game.trade((await game.player_of("ann")).id, plan)


async def test_a_room_that_cannot_take_the_new_catalog_offers_no_seat(tmp_path):
    class Picky(Mine):
        def __init__(self, state, catalog):
            super().__init__(state, catalog)
            if state.get("miners") and state["richness"] != catalog["richness"]:
                raise ValueError("this mine was dug for another catalog")

        def on_create(self, options):
            super().on_create(options)
            self.state["richness"] = self.catalog["richness"]

    def serving(richness):
        rules = {"simulation": Picky, "catalog": {"richness": richness}}
        return boot(mine_server(type("Room", (MineRoom,), rules)), db=str(tmp_path / "db"))

    async with serving(1) as booted:
        _, old = await miner(booted)
    async with serving(2) as booted:
        await booted.client().join_by_id(old.room_id)
        await booted.advance(5)
        assert (await miner(booted))[1].room_id != old.room_id


async def test_a_plan_that_trades_is_refused_instead_of_waiting_on_itself():
    class Nested(MineRoom):
        @classmethod
        async def plan_command(cls, game, player, command):
            await game.trade(player.id, lambda _: Trade())

    async with boot(mine_server(Nested), frozen=True, db_timeout_seconds=2) as booted:
        _, room = await miner(booted)
        with pytest.raises(ServerError, match="busy"):
            await room.request("pick")
