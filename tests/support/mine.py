"""A small durable game that uses every way of paying. Serve it as `tests.support.mine:server`."""

from typing import ClassVar

import msgspec

from relica import DurableRoom, Server, Trade
from relica.server import account_id, json_response
from relica.sim import FOREVER, Refused, Simulation, rng

DIG_TICKS = 20
PICK_PRICE = 10


class Mine(Simulation):
    effects = ("ore", "gem", "retired")

    def on_create(self, options):
        self.state["miners"] = []
        self.state["digs_a_shift"] = options.get("shift", 0)

    def on_command(self, command):
        miners = self.state["miners"]
        if command.name == "join":
            due = self.tick + DIG_TICKS
            miners.append(
                {"id": command.player, "due": due, "picks": 1, "digs": 0, "asleep": False}
            )
            return
        miner = next(miner for miner in miners if miner["id"] == command.player)
        if command.name == "leave":
            miners.remove(miner)
        elif command.name == "pick":
            miner["picks"] += 1
            if miner["picks"] > 4:  # Too late on purpose: a refusal must undo what came before it.
                raise Refused("too_many_picks")
        elif command.name == "nap":
            ticks = command.payload["ticks"]
            miner["due"], miner["asleep"] = self.tick + (ticks or 0), ticks is None
        self.emit("did", command.name, command.player)

    def on_tick(self):
        for miner in list(self.state["miners"]):
            if not miner["asleep"] and miner["due"] <= self.tick:
                self.dig(miner)

    def dig(self, miner):
        miner["due"], miner["digs"] = self.tick + DIG_TICKS, miner["digs"] + 1
        self.emit("dig", miner["id"])
        ore = 1 + rng.next_int(self.state["rng"], self.catalog["richness"])
        self.emit("ore", miner["id"], ore * miner["picks"])
        if rng.chance(self.state["rng"], 200):
            self.emit("gem", miner["id"], rng.next_int(self.state["rng"], 100))
        if miner["digs"] == self.state["digs_a_shift"]:
            self.state["miners"].remove(miner)
            self.emit("retired", miner["id"])

    def quiet_ticks(self):
        dues = [miner["due"] for miner in self.state["miners"] if not miner["asleep"]]
        return max(0, min(dues) - self.tick - 1) if dues else FOREVER

    def view(self):
        return {miner["id"]: (miner["picks"], miner["digs"]) for miner in self.state["miners"]}


class Nap(msgspec.Struct, forbid_unknown_fields=True):
    ticks: int | None = None


class MineRoom(DurableRoom):
    simulation = Mine
    catalog: ClassVar = {"richness": 9}
    commands: ClassVar = {"pick": None, "nap": Nap}
    max_players = 3
    spectators = True
    migrations = ("CREATE TABLE gem_log (player TEXT NOT NULL, carats BIGINT NOT NULL)",)

    @classmethod
    def settle(cls, effect, payout):
        kind, _, _, player, *values = effect
        if kind == "ore":
            payout.credit(player, "ore", values[0])
        elif kind == "gem":
            payout.give(player, {"carats": values[0]})
            payout.execute("INSERT INTO gem_log VALUES ($1, $2)", player, values[0])
        else:
            payout.release(player)

    @classmethod
    def is_urgent(cls, effect):
        return effect[0] == "gem" and effect[4] > 90

    @classmethod
    def plan_command(cls, game, player, command):
        return Trade(command, balances={"ore": -PICK_PRICE} if command.name == "pick" else {})


class ClubRoom(MineRoom):
    @classmethod
    def room_options(cls, game, player, options):
        return options.get("pass_on", {})

    @classmethod
    def wants_private(cls, game, player, options):
        return options.get("private", False)


def mine_server(room_class=MineRoom):
    server = Server()
    server.define("mine", room_class, filter_by=["shift", "shaft"])

    @server.routes.get("/me")
    async def me(request):
        game = server.game("mine")
        player = await game.player_of(account_id(request))
        gems = await game.items(player.id, limit=1000)
        ore = player.balances.get("ore", 0)
        return json_response({"id": player.id, "room": player.room_id, "ore": ore, "gems": gems})

    @server.routes.post("/sell")
    async def sell(request):
        game, gem = server.game("mine"), (await request.json())["gem"]
        player = await game.player_of(account_id(request))
        await game.trade(player.id, lambda _: Trade(balances={"ore": 5}, spend_items=[gem]))
        return json_response({})

    return server


server = mine_server()


async def miner(booted, method="join_or_create", target="mine", **options):
    """A new account, and the room in which it has taken a seat."""
    client = booted.client()
    await client.sign_in_anonymously()
    return client, await getattr(client, method)(target, options)


def heard(room, kind):
    """The events of one kind that have reached a client."""
    lots = (message.payload for message in room.messages if message.type == "events")
    return [event for lot in lots for event in lot if event[0] == kind]
