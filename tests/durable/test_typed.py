"""A durable room whose state, commands, effects and catalog are a game's own classes."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, ClassVar

import pytest
from msgspec import Meta

from relica import DurableRoom, Server, Trade
from relica.sim import Command, Simulation, TypedSimulation, rng
from relica.testing import ServerError, boot
from tests.support.auditing import assert_clean_audit

CONTENT = {"yields": [1, 2, 3]}


@dataclass
class Land:
    farmer: str | None = None
    trees: int = 1


@dataclass(frozen=True)
class Content:
    yields: list[int]


@dataclass
class Plant:
    trees: Annotated[int, Meta(ge=1)] = 1


@dataclass
class Apples:
    farmer: str
    count: int


class Orchard(TypedSimulation):
    state: Land
    catalog: Content
    commands: ClassVar = {"plant": Plant}
    events: ClassVar = {"apples": Apples}
    effects = ("apples",)

    def on_command(self, command):
        if command.name == "join":
            self.state.farmer = command.player
        elif command.name == "graft":
            self.catalog.yields.append(9)
        elif command.name == "halve":
            self.state.trees /= 2
        elif isinstance(command.payload, Plant):
            self.state.trees += command.payload.trees
            self.emit(Apples(command.player, 1_000))

    def on_tick(self):
        if self.tick % 200 == 0:
            each = self.catalog.yields[self.dice.next_int(3)]
            self.emit(Apples(self.state.farmer, self.state.trees * each))

    def quiet_ticks(self):
        return 199 - self.tick % 200


class OrchardRoom(DurableRoom):
    simulation = Orchard
    catalog = CONTENT
    commands: ClassVar = {**Orchard.commands, "graft": None, "halve": None}

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect.farmer, "apples", effect.count)
        payout.credit(
            effect.farmer, "harvests", int(payout.effect[1] % 200 == 0 < payout.effect[1])
        )

    @classmethod
    def is_urgent(cls, effect):
        return effect.count == 3


class DictOrchard(Simulation):
    """The release before it."""

    effects = ("apples",)
    quiet_ticks = Orchard.quiet_ticks

    def on_create(self, options):
        self.state.update(farmer=None, trees=1)

    def on_command(self, command):
        self.state["farmer"] = command.player

    def on_tick(self):
        if self.tick % 200 == 0:
            self.emit("apples", self.state["farmer"], 1 + rng.next_int(self.state["rng"], 3))


class DictOrchardRoom(DurableRoom):
    simulation = DictOrchard

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "apples", effect[4])
        payout.credit(effect[3], "harvests", 1)


@asynccontextmanager
async def serving(room_class, db):
    server = Server()
    server.define("orchard", room_class)
    async with boot(server, frozen=True, db=db) as booted:
        yield booted, server.game("orchard")


async def sit(booted):
    client = booted.client()
    account = (await client.sign_in_anonymously())["id"]
    return account, await client.join_or_create("orchard")


async def test_typed_commands_and_effects_are_applied_paid_and_audited(tmp_path):
    async with serving(OrchardRoom, tmp_path / "game.db") as (booted, game):
        account, room = await sit(booted)
        await booted.advance(600)
        await room.request("plant", {"trees": 2})
        player = await game.player_of(account)
        await game.trade(player.id, lambda _: Trade(Command("plant", player.id, Plant(4))))
        with pytest.raises(ServerError, match="invalid"):
            await room.request("plant", {"trees": 0})
        await room.drop()
        await booted.advance(3_000)

        assert (await game.simulation(room.room_id)).state == Land(player.id, 7)
        balances = (await game.player(player.id)).balances
        assert balances["harvests"] >= 360
        assert balances["apples"] >= 2_000 + 60 + 7 * 300
    await assert_clean_audit(booted.server, str(tmp_path / "game.db"))


@pytest.mark.parametrize(
    ("command", "message"),
    [("graft", "which all rooms share"), ("halve", "state.trees is 0.5, but is declared as int")],
)
async def test_a_command_that_breaks_a_type_or_edits_the_catalog_changes_nothing(
    tmp_path, caplog, command, message
):
    async with serving(OrchardRoom, tmp_path / "game.db") as (booted, game):
        _, room = await sit(booted)
        with pytest.raises(ServerError):
            await room.request(command)
        await room.request("plant")
        orchard = await game.simulation(room.room_id)
        assert (orchard.state.trees, orchard.catalog) == (2, Content([1, 2, 3]))
    assert message in caplog.text


async def test_a_live_room_moves_from_a_dict_to_classes_and_pays_each_harvest_once(tmp_path):
    async with serving(DictOrchardRoom, tmp_path / "game.db") as (booted, game):
        account, room = await sit(booted)
        await room.drop()
        await booted.advance(105)
        plain = DictOrchard.restore((await game.simulation(room.room_id)).snapshot())
        before = (await game.player_of(account)).balances
    async with serving(OrchardRoom, tmp_path / "game.db") as (booted, game):
        await booted.advance(1_000)
        after = (await game.player_of(account)).balances
    assert (before["harvests"], after["harvests"]) == (10, 110)
    assert after["apples"] - before["apples"] == sum(event[4] for event in plain.advance(20_000))


@dataclass
class RenamedLand:
    farmer: str | None = None
    saplings: int = 1


class RenamedOrchardRoom(OrchardRoom):
    simulation = type("Renamed", (Orchard,), {"__annotations__": {"state": RenamedLand}})


async def test_a_release_whose_classes_do_not_fit_the_saves_loses_nothing(tmp_path, caplog):
    async with serving(OrchardRoom, tmp_path / "game.db") as (booted, game):
        account, room = await sit(booted)
        await room.request("plant", {"trees": 4})
        await room.drop()
    async with serving(RenamedOrchardRoom, tmp_path / "game.db") as (booted, game):
        await booted.advance(1_005)
    assert "state.trees is not a field of RenamedLand" in caplog.text
    async with serving(OrchardRoom, tmp_path / "game.db") as (booted, game):
        await booted.advance(1)
        assert (await game.simulation(room.room_id)).state.trees == 5
        assert (await game.player_of(account)).balances["harvests"] == 100
