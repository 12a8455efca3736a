// The same mutations as workloads.py, on @colyseus/schema.
// Usage: node workloads.mjs PACKAGE WORKLOAD
// Each line of input is a number of ticks to play and time. The last output is the state.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [packageName, workloadName] = process.argv.slice(2);
const require = createRequire(new URL("../../tests/sdk/package.json", import.meta.url));
const { Encoder, StateView, schema, t } = require(packageName);
Encoder.BUFFER_SIZE = 1 << 20;

// Version 5 declares fields with builders, the earlier ones with plain descriptions.
const type = (name) => (t ? t[name]() : name);
const map = (item) => (t ? t.map(item) : { map: item });
const Entity = schema({
  name: type("string"),
  x: type("float32"),
  y: type("float32"),
  hp: type("uint16"),
});
const Hero = schema({
  x: type("float32"),
  gold: t ? t.number().view() : { type: "number", view: true },
});
const World = schema({ entities: map(Entity), log: t ? t.array("string") : ["string"] });
const SecretWorld = schema({ heroes: map(Hero) });

function orc(x, y) {
  const entity = new Entity();
  entity.name = "orc";
  entity.x = x;
  entity.y = y;
  entity.hp = 100;
  return entity;
}

function populated(count) {
  const world = new World();
  for (let number = 0; number < count; number++) world.entities.set(`e${number}`, orc(0, 0));
  return world;
}

const workloads = {
  move() {
    const world = populated(100);
    const play = () =>
      world.entities.forEach((entity) => {
        entity.x += 0.5;
        entity.y -= 0.25;
      });
    return { encoder: new Encoder(world), play };
  },
  sparse() {
    const world = populated(10_000);
    const entities = [...world.entities.values()];
    const play = (tick) => {
      for (let number = 0; number < 10; number++) {
        entities[((tick * 10 + number) * 7919) % 10_000].hp = tick % 1009;
      }
    };
    return { encoder: new Encoder(world), play };
  },
  churn() {
    const world = populated(1000);
    const play = (tick) => {
      for (let number = tick * 10; number < tick * 10 + 10; number++) {
        world.entities.delete(`e${number}`);
        world.entities.set(`e${number + 1000}`, orc(1, 2));
      }
    };
    return { encoder: new Encoder(world), play };
  },
  log() {
    const world = new World();
    for (let number = 0; number < 100; number++) world.log.push(`line ${number}`);
    const play = (tick) => {
      world.log.push(`said ${tick}`);
      world.log.shift();
    };
    return { encoder: new Encoder(world), play };
  },
  views() {
    const world = new SecretWorld();
    const encoder = new Encoder(world);
    const views = Array.from({ length: 50 }, (_, number) => {
      const hero = new Hero({ x: 0, gold: 0 });
      world.heroes.set(`h${number}`, hero);
      const view = new StateView();
      view.add(hero);
      return view;
    });
    const play = () =>
      world.heroes.forEach((hero) => {
        hero.x += 0.5;
        hero.gold += 1;
      });
    return { encoder, views, play };
  },
};

// The calls that a Colyseus room makes for one patch.
function patch({ encoder, views }) {
  const it = { offset: 0 };
  const shared = encoder.encode(it).length;
  const sharedOffset = it.offset;
  let bytes = views ? 0 : shared;
  for (const view of views ?? []) bytes += encoder.encodeView(view, sharedOffset, it).length;
  encoder.discardChanges();
  return bytes;
}

const room = workloads[workloadName]();
patch(room);
let tick = 0;

function playRound(ticks) {
  let bytes = 0;
  const before = process.cpuUsage();
  for (let next = tick, end = tick + ticks; next < end; next++) {
    room.play(next);
    bytes += patch(room);
  }
  const { user, system } = process.cpuUsage(before);
  tick += ticks;
  return [(user + system) / ticks, bytes / ticks];
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(playRound(Number(line))));
}
console.log(JSON.stringify(room.encoder.state.toJSON()));
