// A real Colyseus server with the rooms of game.py. Keep the two alike, line for line.
import { parseArgs } from "node:util";
import {
  LobbyRoom, QueueRoom, RelayRoom, Room, Server, ServerError, matchMaker,
} from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { WebSocket } from "ws";

globalThis.WebSocket ??= WebSocket; // Colyseus 0.18 expects Node 22's.

class Plain extends Room {
  onCreate(options) {
    if (options.fail === "create") throw new Error("no room today");
    this.maxClients = options.seats ?? Infinity;
    this.patience = options.patience ?? 20;
    this.onMessage("echo", (client, payload) => client.send("echo", payload));
    this.onMessage(300, (client, payload) => client.send(301, payload));
    this.onMessageBytes("raw", (client, bytes) => client.sendBytes("raw", bytes));
    this.onMessage("shout", (client, text) => this.broadcast("heard", text, { except: client }));
    this.onMessage("large", (client, size) => this.broadcast("large", "ab".repeat(size / 2)));
    this.onMessage("kick", (client, code) => client.leave(code ?? undefined));
    this.onMessage("warn", (client) => client.error(1234, "boo"));
    this.onMessage("lock", async (client) => (await this.lock(), client.send("done")));
    this.onMessage("hide", async (client) => (await this.setPrivate(), client.send("done")));
    this.onMessage("end", () => void this.disconnect());
    this.onMessage("double", (_, number) => number * 2);
    this.onMessage("later", async (_, value) => ({ value }));
    this.onMessage("nothing", () => {});
    this.onMessage("refuse", (_, __, context) => context.reject("too_poor"));
    this.onMessage("crash", () => { throw new Error("a private detail"); });
    this.onMessage("find", async (client, fields) => {
      client.send("found", (await matchMaker.query({ name: "plain", ...fields })).length);
    });
    this.onMessage("invite", async (client) => {
      client.send("seat", await matchMaker.create("plain", { invited: true }));
    });
  }

  onAuth(client, options, context) {
    if (options.fail === "auth") return false;
    if (options.fail === "code") throw new ServerError(401, "who are you?");
    return { token: context.token ?? null };
  }

  onJoin(client, options) {
    if (options.fail === "join") throw new Error("not you");
    client.send("welcome", { options, auth: client.auth, count: this.clients.length });
  }

  onDrop(client, code) {
    this.broadcast("dropped", code, { except: client });
    this.allowReconnection(client, this.patience).catch(() => {});
  }

  onReconnect(client) {
    this.broadcast("back", this.clients.length);
  }

  onLeave(client, code) {
    this.broadcast("left", code, { except: client });
  }
}

class Strict extends Room {
  maxMessagesPerSecond = 1;
  backAmong = 0;

  onCreate() {
    this.onMessage("count", (client) => client.send("count", this.backAmong));
  }

  async onDrop(client) {
    await this.allowReconnection(client, 20);
    this.backAmong = this.clients.length;
  }
}

class Anything extends Room {
  onCreate() {
    this.onMessage("*", (client, type, payload) => client.send("got", [type, payload]));
  }
}

class Gated extends Room {
  static async onAuth(token) {
    if (token === "forged") throw new ServerError(403, "keep out");
    return token === "valid";
  }
}

const Player = schema({ name: t.string(), x: t.number() });
const World = schema({ round: t.number(), players: t.map(Player), log: t.array("string") });

class Arena extends Plain {
  onCreate(options) {
    super.onCreate(options);
    this.state = new World({ round: 1 });
    this.onMessage("move", (client, { x }) => { this.state.players.get(client.userData).x = x; });
    this.onMessage("log", (_, lines) => {
      this.state.log.clear();
      this.state.log.push(...lines);
      this.state.round += 1;
    });
  }

  onJoin(client, options) {
    client.userData = options.name;
    this.state.players.set(options.name, new Player({ name: options.name, x: 0 }));
  }

  onLeave(client) {
    this.state.players.delete(client.userData);
  }
}

const Move = schema({
  dx: t.int8(), lean: t.float32(), pace: t.float64().default(3), trap: t.boolean(), aim: t.float64(), word: t.string(),
  turn: t.quantized({ min: 0, max: 360, bits: 8, mode: "wrap" }), count: t.int64(),
});
const Runner = schema({
  x: t.float64().default(0), sum: t.float64().default(0), lean: t.float32().default(0), word: t.string().default(""),
});
const Track = schema({ runners: t.map(Runner), hares: t.map(Runner), seen: t.array("string") });

class Race extends Room {
  onCreate() {
    this.state = new Track();
    this.state.hares.set("hare", new Runner());
    this.inputs = this.defineInput(Move, { sanitize: { dx: [-1, 1] }, bufferMaxSize: 256 });
    this.rewind = this.allowRewindState({ maxRewindMs: 20_000 });
    this.rewind.attachAll(this.state.hares, { fields: ["x"] });
    this.rewind.attachAll(this.state.hares, { fields: ["lean"], mode: "reckon" });
    this.setFixedTimestep((step) => this.step(step), 30, { subSteps: 2 });
  }

  step(step) {
    const hare = this.state.hares.get("hare");
    [hare.x, hare.lean] = [step.tick ** 1.5, step.tick];
    for (const [sessionId, runner] of this.state.runners) {
      for (const move of this.inputs.get(sessionId)) {
        runner.x += move.dx * move.pace * step.dt - 5 * move.trap;
        runner.sum = move.turn + move.count;
        [runner.lean, runner.word] = [move.lean, move.word];
        if (move.aim) {
          const seen = this.rewind.lastSeenBy(sessionId);
          const shot = { time: seen.time, reckonTime: seen.reckonTime, live: hare.x };
          this.broadcast("shot", { ...shot, ...seen.read(hare, ["x", "lean"]), aim: move.aim });
        }
      }
    }
  }

  onJoin(client) {
    this.state.runners.set(client.sessionId, new Runner());
  }

  onDrop(client) {
    this.allowReconnection(client, 20).catch(() => {});
  }
}

class Listed extends Room {
  async onCreate(options) {
    this.maxClients = 2;
    await this.setMetadata({ mode: options.mode });
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("plain", Plain).filterBy(["map"]);
server.define("strict", Strict);
server.define("anything", Anything);
server.define("gated", Gated);
server.define("arena", Arena);
server.define("race", Race);
server.define("listed", Listed).enableRealtimeListing();
server.define("filed", class extends Room {}).filterBy(["stake"]).enableRealtimeListing();
// Colyseus's filter throws on a room with no metadata, which an earlier scenario may have left.
class Lobby extends LobbyRoom {
  filterItemForClient(room, filter) {
    return super.filterItemForClient({ name: room.name, metadata: room.metadata ?? {} }, filter);
  }
}
server.define("lobby", Lobby);
server.define("relay", RelayRoom);
server.define("queue", QueueRoom, { matchRoomName: "plain", maxPlayers: 2, cycleTickInterval: 50 });

const { values } = parseArgs({ options: { port: { type: "string" } } });
await server.listen(Number(values.port), "127.0.0.1");
console.log(`Colyseus is serving on http://127.0.0.1:${transport.server.address().port}`);
