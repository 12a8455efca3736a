"""A durable game whose pay is easy to reckon, and the releases that its author might ship."""

from typing import ClassVar

from relica import DurableRoom, Server
from relica.sim import FOREVER, Refused, Simulation

MEDAL_SECONDS = 10


class Orchard(Simulation):
    """Each second, a fruit for each tree. After ten seconds, one medal."""

    effects = ("fruit", "medal", "ladder")

    def on_create(self, options):
        self.state.update(owner=None, trees=options.get("trees", 1), growth=0, has_medal=False)

    def on_command(self, command):
        if command.name == "plant":
            self.state["trees"] += 1
        elif command.name == "fell":
            self.state["trees"] = 0
        elif command.name == "join":
            self.state["owner"] = command.player
        elif command.name == "leave":
            self.emit("ladder", command.player, 1)
            self.state["owner"] = None
        else:
            raise Refused("unknown_command")

    def on_tick(self):
        state = self.state
        if state["owner"] and state["trees"] and self.tick % 20 == 0:
            self.emit("fruit", state["owner"], self.crop())
            state["growth"] += self.growth()
            if state["growth"] >= 10 * MEDAL_SECONDS and not state["has_medal"]:
                state["has_medal"] = True
                self.emit("medal", state["owner"], 1)

    def crop(self):
        return self.state["trees"] * self.catalog["crop"]

    def growth(self):
        return 10

    def quiet_ticks(self):
        return 19 - self.tick % 20 if self.state["trees"] else FOREVER

    def view(self):
        return {"orchard": (self.state["trees"], self.state["growth"])}


class OrchardRoom(DurableRoom):
    simulation = Orchard
    catalog: ClassVar = {"crop": 1}
    commands: ClassVar = {"plant": None, "fell": None}

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], effect[0], effect[4])


class Typo(Orchard):
    def crop(self):
        return self.state["tree"]


class Slower(Orchard):
    def growth(self):
        return 2


class Endless(Orchard):
    def crop(self):
        while self.state["trees"] == 13:
            pass
        return super().crop()


def release(simulation=Orchard, **attributes):
    server = Server()
    room = type("Release", (OrchardRoom,), {"simulation": simulation, **attributes})
    server.define("orchard", room, filter_by=["trees"])
    return server


good, typo, endless = release(), release(Typo), release(Endless)


async def grower(booted, trees=1):
    """A new account's id, its client, and the room in which it has a seat."""
    client = booted.client()
    account = (await client.sign_in_anonymously())["id"]
    return account, client, await client.create("orchard", {"trees": trees})


async def held(booted, account):
    return (await booted.server.game("orchard").player_of(account)).balances
