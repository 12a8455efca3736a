"""A bad catalog costs players nothing, once it is rolled back or put right."""

import pytest

from relica import DurableRoom, Server, SetupError
from relica.sim import Simulation
from relica.testing import boot
from tests.support.auditing import assert_clean_audit
from tests.support.command import relica
from tests.support.inside import durable_rooms
from tests.support.orchard import good, grower, held, release


@pytest.mark.parametrize("crop", [1, 2], ids=["rolled back", "put right"])
@pytest.mark.parametrize("is_met", [True, False], ids=["paused by it", "asleep through it"])
async def test_a_room_gets_past_a_bad_catalog_that_has_been_replaced(db_location, is_met, crop):
    async with boot(good, frozen=True, db=db_location) as booted:
        account, _, _ = await grower(booted)
        await booted.advance(10)
    async with boot(release(catalog={"corp": 1}), frozen=True, db=db_location) as booted:
        if is_met:
            await booted.advance(10)
        else:
            await durable_rooms(booted.server).upkeep.cancel()
            durable_rooms(booted.server).clock.skip(10)
    async with boot(release(catalog={"crop": crop}), frozen=True, db=db_location) as booted:
        await booted.advance(10)
        assert (await held(booted, account))["fruit"] == 10 + 20 * crop
    await assert_clean_audit(good, db_location)


async def test_the_tools_see_that_a_rollback_gets_past_a_bad_catalog(tmp_path):
    db, served = str(tmp_path / "game.db"), "tests.support.orchard:good"
    async with boot(good, db=db) as booted:
        _, _, room = await grower(booted)
    async with boot(release(catalog={"corp": 1}), db=db) as booted:
        await booted.advance(2)

    assert (await relica("replay", room.room_id, served, "--fault", "--db", db)).returncode == 0
    assert (await relica("check", served, "--db", db)).returncode == 0


class Kit(Simulation):
    """It forgets to copy its kit."""

    effects = ("coin",)

    def on_command(self, command):
        self.state.update(owner=command.player, kit=self.catalog["kit"])

    def on_tick(self):
        if self.tick % 20 == 0:
            self.emit("seen", self.catalog)
            self.state["kit"].append(1)
            self.emit("coin", self.state["owner"], len(self.state["kit"]), self.catalog)


class KitRoom(DurableRoom):
    simulation, catalog = Kit, {"kit": []}

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "coin", effect[4])
        payout.give(effect[3], effect[5])


async def test_one_room_cannot_edit_the_catalog_of_the_others():
    server = Server()
    server.define("kit", KitRoom)
    async with boot(server, frozen=True) as booted:
        accounts, game = [], server.game("kit")
        for client in (booted.client(), booted.client()):
            accounts.append((await client.sign_in_anonymously())["id"])
            room = await client.join_or_create("kit")
        await booted.advance(3)

        assert [(await game.player_of(each)).balances["coin"] for each in accounts] == [6, 6]
        assert game.catalog == {"kit": []} == (await room.wait_for("events"))[0][3]


async def test_a_catalog_that_does_not_load_stops_the_start_in_one_line():
    class Picky(Kit):
        @classmethod
        def load_catalog(cls, data):
            return data["prices"]

    server = Server()
    server.define("kit", type("PickyRoom", (KitRoom,), {"simulation": Picky}))
    with pytest.raises(SetupError, match=r"'kit' does not load: KeyError.*test_catalogs\.py:"):
        async with boot(server):
            pass
