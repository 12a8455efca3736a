import math

import pytest

from relica import DurableRoom, Room, Server
from relica.schema import Schema
from relica.sim import Simulation
from relica.testing import boot


class Well(Simulation):
    pass


class WellRoom(DurableRoom):
    simulation = Well


class Score(Schema):
    goals: int = 2


class Pitch(Room):
    def on_create(self, options):
        self.state = Score()


@pytest.fixture
def server():
    server = Server()
    server.define("well", WellRoom)
    server.define("pitch", Pitch)
    return server


async def test_a_second_boot_goes_on_from_the_time_that_the_first_reached(server, tmp_path):
    async with boot(server, frozen=True, db=tmp_path / "game.db") as booted:
        player = booted.client()
        await player.sign_in_anonymously()
        room = await player.join_or_create("well")
        await booted.advance(600)
    async with boot(server, frozen=True, db=tmp_path / "game.db") as booted:
        await booted.advance(60)
        assert (await server.game("well").simulation(room.room_id)).tick == 660 * 20


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf])
async def test_time_only_moves_forward_and_never_for_ever(server, seconds):
    async with boot(server) as booted:
        with pytest.raises(ValueError, match="finite number of seconds"):
            await booted.advance(seconds)


async def test_a_wait_for_state_that_fails_shows_the_state(server):
    async with boot(server) as booted:
        room = await booted.client().create("pitch")
        with pytest.raises(TimeoutError, match=r"state: \{'goals': 2\}"):
            await room.wait_for_state(lambda state: state["goals"] == 3, 0.01)


async def test_a_room_class_is_not_a_server():
    with pytest.raises(TypeError, match="boot takes the Server"):
        async with boot(Pitch):
            pass
