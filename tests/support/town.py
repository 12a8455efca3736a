"""A game between players: bases that last, guild halls fed by messages, and raids on one wallet."""

from typing import ClassVar

from relica import DurableRoom, Job, Message, Server, Trade
from relica.sim import FOREVER, Command, Refused, Simulation

MOST_WOOD = 100
TRIBUTE_TICKS = 200


class Base(Simulation):
    """A gold a second for its owner, and wood that can be moved."""

    effects = ("gold", "cart", "bell", "razed")

    def on_create(self, options):
        self.state.update(owner=options["home"], wood=10, pays_tribute_to=None, returned=[])

    def on_command(self, command):
        state, name, payload = self.state, command.name, command.payload
        if name == "wood":
            if not 0 <= state["wood"] + payload <= MOST_WOOD:
                raise Refused("no_wood" if payload < 0 else "no_space")
            state["wood"] += payload
        elif name == "cart":
            for amount in payload["amounts"]:
                state["wood"] -= amount
                self.emit("cart", state["owner"], payload["guild"], amount)
        elif name == "undelivered":
            if state["wood"] + payload["payload"] > MOST_WOOD:
                raise Refused("no_space")
            state["wood"] += payload["payload"]
            state["returned"].append(payload["reason"])
        elif name == "tribute":
            state["pays_tribute_to"] = payload
        elif name in ("bell", "razed"):
            self.emit(name, state["owner"], payload)

    def on_tick(self):
        state = self.state
        if self.tick % 20 == 0:
            self.emit("gold", state["owner"], self.catalog["gold"])
        if self.tick % TRIBUTE_TICKS == 0 and state["pays_tribute_to"]:
            self.emit("cart", state["owner"], state["pays_tribute_to"], 1)

    def quiet_ticks(self):
        return 19 - self.tick % 20

    def view(self):
        return {"base": (self.state["wood"],)}


class BaseRoom(DurableRoom):
    simulation = Base
    persistent = True
    catalog: ClassVar = {"gold": 1}
    commands: ClassVar = {"wood": int, "cart": dict, "tribute": str, "bell": int, "razed": None}
    migrations = ("CREATE TABLE offers (id BIGINT PRIMARY KEY, note TEXT)",)

    @classmethod
    def settle(cls, effect, payout):
        kind, _, _, owner, *values = effect
        if kind == "gold":
            payout.credit(owner, "gold", values[0])
        elif kind == "cart":
            payout.send(Message("hall", Command("donate", owner, values[1]), home=values[0]))
        elif kind == "bell":
            payout.send(Job("ring", {"owner": owner}, delay_seconds=values[0]))
        else:
            payout.end()


class Hall(Simulation):
    """Keeps what it is given, in order. It takes no 7, and chokes on 8."""

    effects = ("razed",)

    def on_create(self, options):
        self.state["gifts"] = []

    def on_command(self, command):
        if command.name == "donate":
            if command.payload == 7:
                raise Refused("unlucky")
            self.state["gifts"].append([1][command.payload == 8] * command.payload)
        elif command.name == "razed":
            self.emit("razed")

    def quiet_ticks(self):
        return FOREVER


class HallRoom(DurableRoom):
    simulation = Hall
    persistent = True
    wallet = "base"
    max_players = 10

    @classmethod
    def home_name(cls, game, player, options):
        return options.get("guild")

    @classmethod
    def settle(cls, effect, payout):
        payout.end()


class Raid(Simulation):
    """Ten gold a second for each raider."""

    effects = ("loot",)

    def on_create(self, options):
        self.state["raiders"] = {}

    def on_command(self, command):
        raiders = self.state["raiders"]
        if command.name == "join":
            raiders[command.player] = 0
        elif command.name == "leave":
            del raiders[command.player]
        elif command.payload is None:
            raise Refused("silent")
        else:
            raiders[command.player] += command.payload

    def on_tick(self):
        for raider in self.state["raiders"] if self.tick % 20 == 0 else ():
            self.emit("loot", raider)

    def quiet_ticks(self):
        return 19 - self.tick % 20


class RaidRoom(DurableRoom):
    simulation = Raid
    wallet = "base"
    max_players = 4
    commands: ClassVar = {"cheer": int}

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "gold", 10)

    @classmethod
    def plan_command(cls, game, player, command):
        price = {"gold": -command.payload} if command.name == "cheer" else {}
        return Trade(command, balances=price, result={"cheered": command.payload})


def town(hall=HallRoom, **attributes):
    server = Server()
    server.define("base", type("Release", (BaseRoom,), attributes))
    server.define("hall", hall)
    server.define("raid", RaidRoom)
    return server


async def settler(booted, gold=0):
    """A new player's id, its client, and its base."""
    client, game = booted.client(), booted.server.game("base")
    account = (await client.sign_in_anonymously())["id"]
    room = await client.join_or_create("base")
    player_id = await game.player_id_of(account)
    await game.trade(player_id, lambda _: Trade(balances={"gold": gold}))
    return player_id, client, room


async def gold_of(booted, *player_ids):
    players = [await booted.server.game("base").player(one) for one in player_ids]
    return [player.balances.get("gold", 0) for player in players]


async def state_of(booted, name, room_type="base"):
    game = booted.server.game(room_type)
    return (await game.simulation(await game.find_home(name))).snapshot()
