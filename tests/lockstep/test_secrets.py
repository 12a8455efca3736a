"""Every client of a lockstep room holds the whole state, so it takes no secrets."""

import pytest

from relica import Server
from relica.sim import Command, Simulation
from relica.sim.lockstep import Match
from relica.testing import boot
from tests.lockstep.game import TugRoom
from tests.support.cards import Cards


async def test_a_server_with_private_rows_in_lockstep_does_not_start():
    server = Server()
    server.define("cards", type("CardRoom", (TugRoom,), {"simulation": Cards}))
    with pytest.raises(TypeError, match="view_for cannot keep a secret in a lockstep room"):
        async with boot(server):
            pass


def test_a_private_event_undoes_its_command_and_fails_its_tick():
    class Whispers(Cards):
        view_for = Simulation.view_for

        def on_tick(self):
            self.emit("psst", to="a")

    match = Match(Whispers, "room", 1, {})
    with pytest.raises(TypeError, match=r"emit\('card', to=...\) cannot keep a secret"):
        match.apply(Command("join", "a"))
    assert match.simulation.state["hands"] == {} and match.commands == []
    with pytest.raises(TypeError, match="cannot keep a secret"):
        match.step()
