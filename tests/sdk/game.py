"""The rooms of peer.js, on Relica. Keep the two alike, line for line."""

from typing import Annotated

from relica import LobbyRoom, MatchmakeError, QueueRoom, RelayRoom, Room, message
from relica.schema import Quantized, Schema, float32, float64, int8
from relica.server import Server
from relica.sim import Refused


class Plain(Room):
    def on_create(self, options):
        if options.get("fail") == "create":
            raise Refused("closed", "no room today")
        self.max_clients = options.get("seats")
        self.patience = options.get("patience", 20)
        on = self.on_message
        on("echo", lambda client, payload: client.send("echo", payload))
        on(300, lambda client, payload: client.send(301, payload))
        on("raw", lambda client, data: client.send_bytes("raw", data), binary=True)
        on("shout", lambda client, text: self.broadcast("heard", text, exclude=client))
        on("large", lambda client, size: self.broadcast("large", "ab" * (size // 2)))
        on("kick", lambda client, code: client.leave(code) if code else client.leave())
        on("warn", lambda client: client.error(1234, "boo"))
        on("lock", lambda client: self.lock() or client.send("done"))
        on("hide", lambda client: self.set_private() or client.send("done"))
        on("end", lambda client: self.disconnect())
        on("double", lambda client, number: number * 2)
        on("nothing", lambda client: None)

    @message("later")
    async def later(self, client, value):
        return {"value": value}

    @message("refuse")
    def refuse(self, client):
        raise Refused("too_poor")

    @message("crash")
    def crash(self, client):
        raise ValueError("a private detail")

    @message("invite")
    async def invite(self, client):
        client.send("seat", await server.reserve_seat("plain", {"invited": True}, method="create"))

    @message("find")
    async def find(self, client, fields):
        client.send("found", len(await self.matchmaker.find_rooms("plain", **fields)))

    def on_auth(self, client, options):
        if options.get("fail") == "auth":
            return False
        if options.get("fail") == "code":
            raise MatchmakeError(401, "who are you?")
        return {"token": client.context.token}

    def on_join(self, client, options):
        if options.get("fail") == "join":
            raise Refused("unwelcome", "not you")
        client.send(
            "welcome", {"options": options, "auth": client.auth, "count": len(self.clients)}
        )

    def on_drop(self, client, code):
        self.broadcast("dropped", code, exclude=client)
        self.allow_reconnection(client, self.patience)

    def on_reconnect(self, client):
        self.broadcast("back", len(self.clients))

    def on_leave(self, client, code):
        self.broadcast("left", code, exclude=client)


class Strict(Room):
    max_messages_per_second = 1

    @message("count")
    def count(self, client):
        client.send("count", self.back_among)

    def on_create(self, options):
        self.back_among = 0

    async def on_drop(self, client, code):
        await self.allow_reconnection(client, 20)
        self.back_among = len(self.clients)


class Anything(Room):
    @message("*")
    def take(self, client, message_type, payload):
        client.send("got", [message_type, payload])


class Gated(Room):
    @staticmethod
    async def on_auth(token, options, context):
        if token == "forged":
            raise MatchmakeError(403, "keep out")
        if token == "banned":  # Relica's own: Colyseus turns this code into 500.
            raise MatchmakeError(4001, "banned until May ⏳")
        return token == "valid"


class Player(Schema):
    name: str = ""
    x: float = 0


class World(Schema):
    round: int = 1
    players: dict[str, Player]
    log: list[str]


class Arena(Plain):
    def on_create(self, options):
        super().on_create(options)
        self.state = World()

    @message("move")
    def move(self, client, to):
        self.state.players[client.user_data].x = to["x"]

    @message("log")
    def log(self, client, lines: list[str]):
        self.state.log.clear()
        self.state.log.extend(lines)
        self.state.round += 1

    def on_join(self, client, options):
        client.user_data = options["name"]
        self.state.players[options["name"]] = Player(name=options["name"])

    def on_leave(self, client, code):
        del self.state.players[client.user_data]


class Move(Schema):
    dx: int8 = 0
    lean: float32 = 0
    pace: float64 = 3
    trap: bool = False
    aim: float64 = 0
    turn: Annotated[float, Quantized(0, 360, bits=8, wrap=True)] = 0
    count: int = 0
    word: str = ""


class Runner(Schema):
    x: float64 = 0
    sum: float64 = 0
    lean: float32 = 0
    word: str = ""


class Track(Schema):
    runners: dict[str, Runner]
    hares: dict[str, Runner]
    seen: list[str]


class Race(Room):
    def on_create(self, options):
        self.state = Track(hares={"hare": Runner()})
        self.inputs = self.define_input(Move, sanitize={"dx": (-1, 1)}, buffer_max_size=256)
        self.rewind = self.allow_rewind_state(max_rewind_ms=20_000)
        self.rewind.attach_all(lambda: self.state.hares, ["x"])
        self.rewind.attach_all(lambda: self.state.hares, ["lean"], mode="reckon")
        self.set_fixed_timestep(self.step, 30, sub_steps=2)

    def step(self, step):
        hare = self.state.hares["hare"]
        hare.x, hare.lean = step.tick**1.5, step.tick
        for session_id, runner in self.state.runners.items():
            for move in self.inputs.get(session_id):
                runner.x += move.dx * move.pace * step.dt - 5 * move.trap
                runner.sum = move.turn + move.count
                runner.lean, runner.word = move.lean, move.word
                if move.aim:
                    seen = self.rewind.last_seen_by(session_id)
                    shot = {"time": seen.time, "reckonTime": seen.reckon_time, "live": hare.x}
                    self.broadcast(
                        "shot", shot | seen.read(hare, ["x", "lean"]) | {"aim": move.aim}
                    )

    def on_join(self, client, options):
        self.state.runners[client.session_id] = Runner()

    def on_drop(self, client, code):
        self.allow_reconnection(client, 20)


class Listed(Room):
    def on_create(self, options):
        self.max_clients = 2
        self.metadata = {"mode": options["mode"]}


class Whoami(Room):
    """Relica's own: Colyseus has no accounts without a further package."""

    def on_join(self, client, options):
        client.send("account", client.context.account)


server = Server()
server.define("plain", Plain, filter_by=["map"])
server.define("strict", Strict)
server.define("anything", Anything)
server.define("gated", Gated)
server.define("arena", Arena)
server.define("race", Race)
server.define("listed", Listed)
server.define("filed", Room, filter_by=["stake"])
server.define("lobby", LobbyRoom)
server.define("relay", RelayRoom)
server.define(
    "queue",
    QueueRoom,
    options={"match_room_name": "plain", "max_players": 2, "cycle_tick_interval": 50},
)
server.define("whoami", Whoami)
