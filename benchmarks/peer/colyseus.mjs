// Colyseus's side of the comparison. plain.py is Relica's, with the same rooms and variables.
import { createRequire } from "node:module";
import { parseArgs } from "node:util";

const require = createRequire(new URL("../../tests/sdk/package.json", import.meta.url));
const { Room, Server, matchMaker } = require("@colyseus/core");
const { WebSocketTransport } = require("@colyseus/ws-transport");

const { PEER_ROOM_TYPE, PEER_ROOMS, PEER_PAYLOAD } = process.env;
const payload = JSON.parse(PEER_PAYLOAD);
const TICK_MS = 50;
const TALK_MS = 100;
const SERVER_TIMERS = 5;

// With no patch rate, Colyseus starts a 60 Hz timer of its own unless a timestep was set first.
function onlyTimer(room, callback, ms) {
  room.setTimestep(() => {}, TICK_MS);
  room.patchRate = null;
  room.setTimestep(callback, ms);
}

class Plain extends Room {
  autoDispose = false;
  maxClients = 4;
  onCreate() {
    onlyTimer(this, undefined);
  }
}

class Talking extends Room {
  onCreate() {
    onlyTimer(this, () => this.broadcast("talk", payload), TALK_MS);
  }
}

// Apart from its room, since V8 reaches the fields of a Room many times more slowly.
class Game {
  ticks = 0;
  tick() {
    this.ticks++;
  }
}

const games = [];

class Ticking extends Plain {
  onCreate() {
    const game = new Game();
    games.push(game);
    onlyTimer(this, PEER_ROOM_TYPE === "own_timer" ? () => game.tick() : undefined, TICK_MS);
  }
}

const ticks = () => games.reduce((sum, game) => sum + game.ticks, 0);
const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;

const server = new Server({
  greet: false,
  transport: new WebSocketTransport({ perMessageDeflate: false, pingInterval: 3000 }),
  // Only where it is needed, so that no join pays for passing through Express.
  express: PEER_ROOM_TYPE.endsWith("_timer")
    ? (app) => app.post("/ticks", (_, reply) => reply.json(ticks()))
    : undefined,
});
server.define("plain", Plain);
server.define("talking", Talking);
server.define("own_timer", Ticking);
server.define("shared_timer", Ticking);

const { port } = parseArgs({ options: { port: { type: "string" } } }).values;
await server.listen(Number(port), "127.0.0.1");
for (let n = 0; n < Number(PEER_ROOMS); n++) await matchMaker.createRoom(PEER_ROOM_TYPE, {});
if (PEER_ROOM_TYPE === "shared_timer") {
  setInterval(() => games.forEach((game) => game.tick()), TICK_MS);
}
// A second timer in each room would be charged to Colyseus unfairly.
const wanted = PEER_ROOM_TYPE === "own_timer" ? Number(PEER_ROOMS) : 0;
if (timers() > wanted + SERVER_TIMERS) {
  console.error(`${timers()} timers are running, but the rooms should have ${wanted}`);
  process.exit(1);
}
console.log(`Colyseus is serving on http://127.0.0.1:${server.transport.server.address().port}`);
