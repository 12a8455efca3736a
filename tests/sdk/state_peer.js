// A real Colyseus server with the rooms of state_game.py.
import { parseArgs } from "node:util";
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { WebSocket } from "ws";

globalThis.WebSocket ??= WebSocket; // Colyseus 0.18 expects Node 22's.

const Card = schema({ rank: t.number() });
const Table = schema({ round: t.number(), cards: t.array(Card), seats: t.map(Card) });
const Recent = schema({
  round: t.number(),
  angle: t.quantized({ min: 0, max: 2 * Math.PI, bits: 8, mode: "wrap" }),
  tags: t.set("string"),
  sparks: t.stream(Card),
});

class Cards extends Room {
  onCreate() {
    const state = (this.state = new Table({ round: 0 }));
    for (let n = 0; n < 36; n++) state.cards.push(new Card({ rank: (n * 7) % 36 }));
    state.seats.set("a", new Card({ rank: 100 })).set("b", new Card({ rank: 101 }));
    this.onMessage("sort", () => {
      state.cards.sort((a, b) => a.rank - b.rank);
      state.round += 1;
    });
  }

  async onDrop(client) {
    this.state.seats.delete("a");
    this.state.seats.set("c", new Card({ rank: 102 }));
    this.state.round += 1;
    await this.allowReconnection(client, 20);
  }
}

class Sparks extends Room {
  onCreate() {
    const state = (this.state = new Recent({ round: 0, angle: 0 }));
    state.tags.add("old");
    state.sparks.maxPerTick = 2;
    this.onMessage("play", () => {
      state.angle = -1;
      state.tags.delete("old");
      state.tags.add("new");
      for (let rank = 0; rank < 5; rank++) state.sparks.add(new Card({ rank }));
    });
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("cards", Cards);
server.define("sparks", Sparks);

const { values } = parseArgs({ options: { port: { type: "string" } } });
await server.listen(Number(values.port), "127.0.0.1");
console.log(`Colyseus is serving on http://127.0.0.1:${transport.server.address().port}`);
