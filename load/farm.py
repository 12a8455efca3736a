"""A pure-Python game with a large state, of which each command changes very little."""

from typing import Any, ClassVar

from relica import DurableRoom, Server
from relica.sim import Command, Simulation, View

PLOTS = {"10kb": 140, "100kb": 1_350, "1mb": 13_000}
"""By the size of the save."""


class Farm(Simulation):
    """Rows of plots, and gold that grows at every tick."""

    def on_create(self, options: Any) -> None:
        self.state.update(gold=0, harvests=0)
        self.state["plots"] = {
            f"plot-{n}": {
                "crop": "barley",
                "ripe_tick": 1000 * n,
                "wet": True,
                "at": [n % 64, n // 64],
            }
            for n in range(options["plots"])
        }

    def on_command(self, command: Command) -> None:
        self.state["harvests"] += 1

    def on_tick(self) -> None:
        self.state["gold"] += 1

    def view(self) -> View:
        return {"farm": (self.state["harvests"],)}


class FarmRoom(DurableRoom):
    """One farmer's."""

    simulation = Farm
    commands: ClassVar = {"harvest": None}
    spectators = True


server = Server()
for size, plots in PLOTS.items():
    server.define(f"farm_{size}", FarmRoom, options={"plots": plots})
