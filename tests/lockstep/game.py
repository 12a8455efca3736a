"""A tug of war, which shows that the room knows nothing of lanes."""

from typing import Any, ClassVar

from msgspec import Struct

from relica import LockstepRoom, Server
from relica.sim import Command, Refused, Simulation, rng
from relica.sim.lockstep import Follower


class Tug(Simulation):
    def on_create(self, options):
        self.state.update(rope=0, goal=options["goal"], notes=[], seated=[])

    def on_command(self, command):
        state = self.state
        if command.name == "join":
            state["seated"].append(command.player)
        elif command.name == "leave":
            self.emit("over", {"left": command.player})
        elif command.name == "pull":
            if command.payload > 9:
                raise Refused("too_strong")
            heave = command.payload + rng.next_int(state["rng"], 2)
            state["rope"] += heave if command.player == "0" else -heave
        elif command.name == "note":
            state["notes"].append(command.payload)
        elif command.name == "snap":
            state["rope"] = None

    def on_tick(self):
        if abs(self.state["rope"]) >= self.state["goal"]:
            self.emit("over", {"winner": "0" if self.state["rope"] > 0 else "1"})


class Setup(Struct):
    goal: int = 20


def pull_every_second(tug, player):
    return Command("pull", player, 5) if tug.tick % 20 == 0 else None


class TugRoom(LockstepRoom):
    simulation = Tug
    setup = Setup
    commands: ClassVar = {"pull": int, "note": Any, "wave": None, "snap": None}
    bot = pull_every_second
    max_ticks = 2000
    max_commands = 25


server = Server()
server.define("tug", TugRoom)


class Player:
    """A faithful client, which plays what has arrived when it is told to."""

    def __init__(self, room):
        self.room = room
        self.heard = {}

    @property
    def state(self):
        return self.follower.simulation.state

    async def follow(self):
        await self.room.ping()
        while self.room.messages:
            name, payload = self.room.messages.pop(0)
            self.heard.setdefault(name, []).append(payload)
            if name == "sync":
                self.follower = Follower(Tug, payload["state"])
            elif name == "turn":
                list(self.follower.play(*payload))
                for report in self.follower.take_reports():
                    await self.room.request("checksum", report)
            elif name == "over":
                await self.room.request("checksum", self.follower.report())


async def pair(booted, **options):
    players = [Player(await booted.client().join_or_create("tug", options)) for _ in range(2)]
    for player in players:
        await player.follow()
    return players


async def play(booted, seconds, *players):
    await booted.advance(seconds + 1e-6)
    for player in (*players, *players):  # The second round hears what the first set off.
        await player.follow()
