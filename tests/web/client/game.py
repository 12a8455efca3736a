"""A room of each kind, under the names that the client package's manual uses."""

from relica import DurableRoom, HostedRoom, Room, Server, Trade, message
from relica.server import account_id, json_response
from relica.sim import FOREVER, Refused, Simulation


class Mine(Simulation):
    def on_create(self, options):
        self.state["picks"] = 1

    def on_command(self, command):
        if command.name == "sell_pick":
            raise Refused("attached", "a miner never sells a pick")
        if command.name == "buy_pick":
            self.state["picks"] += 1
            self.emit("swing")
            self.emit("gold", command.player, 10**30)

    def quiet_ticks(self):
        return FOREVER

    def view(self):
        return {"mine": (self.state["picks"],)}


class MineRoom(DurableRoom):
    simulation = Mine
    commands = {"buy_pick": None, "sell_pick": None}  # noqa: RUF012


class RaceRoom(HostedRoom):
    simulation = Mine
    commands = MineRoom.commands

    @classmethod
    def slots(cls, setup):
        return {str(lane): "" for lane in range(setup["lanes"])}


class Chat(Room):
    def on_create(self, options):
        self.auto_dispose = False

    def on_join(self, client, options):
        client.user_data = options

    def on_drop(self, client, code):
        if client.user_data.get("kept"):
            self.allow_reconnection(client, 60)

    @message("say")
    def say(self, client, text: str):
        self.broadcast("said", text)
        return len(text)

    @message("misbehave")
    def kick(self, client):
        client.leave(4321)


server = Server()
server.define("mine", MineRoom)
server.define("race", RaceRoom)
server.define("chat", Chat)


@server.routes.post("/api/gift")
async def gift(request):
    game = server.game("mine")
    player = await game.player_of(account_id(request))
    key = request.headers["Idempotency-Key"]
    await game.trade(player.id, lambda _: Trade(balances={"gold": 5}), key=key)
    return json_response((await game.player(player.id)).balances)


@server.routes.post("/api/ban")
async def ban(request):
    await server.accounts.ban((await request.json())["account"], "bots")
    return json_response(True)
