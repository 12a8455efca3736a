"""A battle with no server. The browser calls these under Pyodide, and gets what a room sends."""

import secrets
from contextlib import suppress
from typing import Any

from relica.games.naval.battle import Battle
from relica.games.naval.fleet import roster
from relica.sim import Command, Refused
from relica.sim.delta import DeltaEncoder

_SLOT = "0"


class _Solo:
    battle: Battle
    encoder: DeltaEncoder

    def start(self, setup: Any) -> Any:
        """Put the player on the first ship, and return the slots."""
        self.battle = Battle.create("alone", [secrets.randbits(32) for _ in range(4)], setup)
        self.battle.apply(Command("join", _SLOT, {"host": True}))
        self.encoder = DeltaEncoder()
        return roster(setup)

    def play(self, orders: list[tuple[str, Any]], ticks: int) -> Any:
        """Apply the player's orders, play on, and return the events and a frame."""
        events = []
        for name, order in orders:
            with suppress(Refused):
                events += self.battle.apply(Command(name, _SLOT, order))
        events += self.battle.advance(ticks)
        return events, [self.battle.tick, False, *self.encoder.encode(self.battle.view())]


solo = _Solo()
