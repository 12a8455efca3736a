"""A mine with one shaft that takes the whole process down, as a crashing extension would."""

import os
import signal

from tests.support.mine import Mine, MineRoom, mine_server

FATAL_TICK = 400


class DeadlyMine(Mine):
    def on_create(self, options):
        super().on_create(options)
        self.state["deadly"] = options.get("shaft") == "deadly"

    def on_tick(self):
        if self.state["deadly"] and self.tick >= FATAL_TICK:
            os.kill(os.getpid(), signal.SIGKILL)
        super().on_tick()


class DeadlyRoom(MineRoom):
    simulation = DeadlyMine


server = mine_server(DeadlyRoom)
