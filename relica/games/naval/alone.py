"""A battle with no server. The browser calls these under Pyodide, and gets what a room sends."""

import secrets
from contextlib import suppress
from typing import Any

from relica.games.naval.battle import Battle
from relica.games.naval.fleet import roster
from relica.sim import Command, Refused
from relica.sim.framing import Framer
from relica.sim.runner import Runner

_SLOT = "0"


class _Solo:
    """The room's part, for a person among NPC captains."""

    def start(self, setup: Any) -> Any:
        """Put the player on the first ship, and return the slots."""
        battle = Battle.create("alone", [secrets.randbits(32) for _ in range(4)], setup)
        self._runner, self._framer = Runner(battle), Framer()
        self._runner.apply(Command("join", _SLOT, {"host": True}))
        return roster(setup)

    def play(self, orders: list[tuple[str, Any]], ticks: int) -> Any:
        """Apply the player's orders, play on, and return the events and a frame."""
        runner, events = self._runner, []
        for name, order in orders:
            with suppress(Refused):
                events += runner.apply(Command(name, _SLOT, order))
        events += runner.play(ticks, watched=True)
        return events, self._framer.frame(runner.simulation.tick, runner.view())


solo = _Solo()
