"""One game with every fault, as a hosted room and as a lockstep room."""

import os
import signal
import time
from typing import Any, ClassVar

from relica import HostedRoom, LockstepRoom, Server
from relica.matches.ticking import TURN_SECONDS
from relica.sim import Refused, Simulation

loads, slow_ticks = [], []


def spin():
    while True:
        pass


def work(seconds):
    clock = vars(time)["thread_time"]  # By name, since a server refuses a game that reads a clock.
    end = clock() + seconds
    while clock() < end:
        sum(range(500))


class Faulty(Simulation):
    @classmethod
    def load_catalog(cls, data):
        loads.append(data)

    def on_create(self, options):
        self.state.update(coins=5, mode="")

    def on_command(self, command):
        if command.name == "mode":
            self.state["mode"] = command.payload
        elif command.name == "buy" or command.name == self.state["mode"] == "leave":
            self.state["coins"] -= 1
            self.emit("bought")
            if command.payload == "refuse":
                raise Refused("too_poor")
            if command.payload == "key":
                self.state["owned"] = {1: True}
            elif command.payload == "spin":
                spin()
            elif command.payload != "fine":
                raise KeyError(command.payload)

    def on_tick(self):
        mode = self.state["mode"]
        if mode == "endless":
            spin()
        elif mode == "freeze":
            self.state["mode"] = ""
            work(0.05)  # Long enough to be noticed, on both sides of the freeze.
            os.kill(os.getpid(), signal.SIGSTOP)
            work(0.05)
        elif mode == "tuple":
            self.state["place"] = (1, 2)
        elif mode == "slow":
            slow_ticks.append(self.state["room_id"])
            time.sleep(TURN_SECONDS)
        elif mode == "float_view":
            self.emit("alive")

    def view(self):
        if self.state["mode"] == "endless_view":
            spin()
        return {"shop": (0.5 if self.state["mode"] == "float_view" else self.state["coins"],)}


class Hosted(HostedRoom):
    simulation = Faulty
    catalog = "hosted"
    commands: ClassVar = {"buy": Any, "mode": str}

    @classmethod
    def slots(cls, setup):
        return {"a": "A"}


class Lockstep(LockstepRoom):
    simulation = Faulty
    catalog = "lockstep"
    commands = Hosted.commands
    players = 1


server = Server()
server.define("hosted", Hosted)
server.define("lockstep", Lockstep)
