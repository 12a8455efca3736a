"""Plain and durable rooms for clusters. Serve it as `tests.cluster.game:server`."""

import asyncio
import os

from relica import LobbyRoom, QueueRoom, Room, Trade, message
from relica.schema import Schema
from relica.server import account_id, json_response
from relica.sim import Command
from tests.support.mine import mine_server


class Tally(Schema):
    count: int = 0


class Table(Room):
    max_clients = 4

    async def on_create(self, options):
        await asyncio.sleep(options.get("slow", 0))
        self.room_id = options.get("id", self.room_id)
        self.state = Tally()
        self.presence.subscribe("news", lambda data: self.broadcast("news", data))

    def on_auth(self, client, options):
        return options.get("password") != "wrong"

    def on_drop(self, client, code):
        self.allow_reconnection(client, 20)

    def on_drain(self):
        self.broadcast("last orders")

    @message("add")
    def add(self, client, amount: int):
        self.state.count += amount

    @message("publish")
    def publish(self, client, data):
        self.presence.publish("news", data)

    @message("where")
    def where(self, client):
        return {"pid": os.getpid(), "process": self.matchmaker.process_id}

    @message("who")
    def who(self, client):
        context = client.context
        return [context.account, context.ip, context.headers.get("x-colour")]

    @message("kick me")
    def kick(self, client):
        client.send("bye")
        client.leave(4321)

    @message("hang")
    def hang(self, client):
        while True:
            pass


def make_server():
    server = mine_server()
    server.define("table", Table, filter_by=["game"], sort_by={"stakes": -1})
    server.define("lobby", LobbyRoom)
    server.define("queue", QueueRoom, options={"match_room_name": "table", "max_players": 2})

    @server.routes.get("/picks")
    async def picks(request):
        game = server.game("mine")
        player = await game.player_of(account_id(request))
        return json_response((await game.simulation(player.room_id)).view()[player.id][0])

    @server.routes.post("/picks")
    async def add_pick(request):
        game = server.game("mine")
        player = await game.player_of(account_id(request))
        await game.trade(player.id, lambda _: Trade(Command("pick", player.id), {"receipts": 1}))
        return json_response((await game.player(player.id)).balances["receipts"])

    @server.on_startup
    def fail_if_asked():
        if "FAIL_AT_START" in os.environ:
            raise RuntimeError("the game could not start")

    return server


server = make_server()
