"""Plain and durable rooms for clusters. Serve it as `tests.cluster.game:server`."""

import asyncio
import os
from pathlib import Path

from relica import LobbyRoom, MatchmakeError, QueueRoom, RelayRoom, Room, Trade, message
from relica.rooms.room import live_room_of
from relica.schema import Schema
from relica.server import account_id, json_response
from relica.sim import Command
from tests.hosted.game import TallyRoom
from tests.support.mine import MineRoom, mine_server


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

    def on_shutdown(self):
        self.broadcast("good night")

    @message("add")
    def add(self, client, amount: int):
        self.state.count += amount

    @message("publish")
    def publish(self, client, data):
        self.presence.publish("news", data)

    @message("where")
    def where(self, client):
        return {"pid": os.getpid(), "process": live_room_of(self).listing()["processId"]}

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


class Guarded(Room):
    @staticmethod
    def on_auth(token, options, context):
        raise MatchmakeError(403, f"no {context.headers['x-colour']} here")


def make_server(mine=MineRoom):
    server = mine_server(mine)
    server.define("hosted", TallyRoom)
    server.define("relay", RelayRoom)
    server.define("guarded", Guarded)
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
    async def falter_if_asked():
        while Path("hold").exists():  # noqa: ASYNC110, ASYNC240
            await asyncio.sleep(0.02)
        if "FAIL_AT_START" in os.environ:
            raise RuntimeError("the game could not start")

    return server


server = make_server()
