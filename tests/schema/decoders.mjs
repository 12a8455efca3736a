// Feeds frames to the state decoders of the three official SDKs, and reports what each then holds.
// One JSON request a line on stdin, one reply a line on stdout.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(new URL("../sdk/package.json", import.meta.url));
const GENERATIONS = ["0.16", "0.17", "0.18"];
const sdks = Object.fromEntries(GENERATIONS.map((name) => [name, require(`sdk-${name}`)]));
const { decode } = require("@colyseus/schema");

let warnings = [];
console.warn = console.error = (message) => warnings.push(String(message));

function join(generation, { legacy, double }) {
  const serializer = new sdks[generation].SchemaSerializer();
  let tail = Buffer.from(generation === "0.16" ? legacy : double, "hex");
  const it = { offset: 0 };
  if (generation === "0.18") {
    const length = decode.number(tail, it);
    tail = tail.subarray(0, it.offset + length);
  }
  serializer.handshake(tail, it);
  return { serializer, $: sdks[generation].getStateCallbacks({ serializer }), events: [] };
}

function listen(client, field) {
  const collection = client.$(client.serializer.state)[field];
  for (const event of ["onAdd", "onRemove", "onChange"]) {
    const report = (item, key) => client.events.push([event, key, item?.name ?? item ?? null]);
    collection[event](report, false);
  }
}

// An object met before becomes {"same as": n}, so that identity is compared as well as value.
function snapshot(value, counts) {
  if (typeof value === "bigint") return { bigint: String(value) };
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (typeof value !== "object") return value ?? null;
  const known = counts.get(value);
  if (known) {
    known.holders += 1;
    return { "same as": known.order };
  }
  counts.set(value, { order: counts.size, holders: 1 });
  if (value.push) return Array.from(value, (item) => snapshot(item, counts));
  if (value.add) {
    const members = [...value].sort((a, b) => ((a.name ?? a) < (b.name ?? b) ? -1 : 1));
    return members.map((item) => snapshot(item, counts));
  }
  const entries = value.entries
    ? [...value.entries()].sort(([a], [b]) => (a < b ? -1 : 1))
    : fieldNames(value).map((name) => [name, value[name]]);
  return Object.fromEntries(entries.map(([key, item]) => [key, snapshot(item, counts)]));
}

function fieldNames(object) {
  const fields = object.constructor[Symbol.metadata] ?? {};
  const names = [];
  while (fields[names.length]) names.push(fields[names.length].name);
  return names;
}

function miscounted({ refs, refCount }, counts) {
  const wrong = [...refs].filter(([id, ref]) => refCount[id] !== counts.get(ref)?.holders);
  return wrong.length + Math.abs(refs.size - counts.size);
}

function receive(clients, generation, handshake, { client: name, kind, body, watch = [] }) {
  warnings = [];
  if (kind === "join") clients.set(name, join(generation, handshake));
  const client = clients.get(name);
  const { serializer } = client;
  const handshakeWarnings = warnings.splice(0);
  serializer[kind === "patch" ? "patch" : "setState"](Buffer.from(body, "hex"), { offset: 0 });
  watch.forEach((field) => listen(client, field));
  const counts = new Map();
  const state = snapshot(serializer.state, counts);
  // 0.17 complains twice while it skips the half of the handshake that is meant for 0.18.
  const expected = generation === "0.17" && kind === "join" ? 2 : 0;
  return {
    state,
    events: client.events.splice(0),
    leaks: miscounted(serializer.decoder.root, counts),
    warnings: [...handshakeWarnings.slice(expected), ...warnings],
  };
}

function replay({ handshake, frames, generations = GENERATIONS }) {
  const clients = Object.fromEntries(GENERATIONS.map((name) => [name, new Map()]));
  return frames.map((frame) => {
    const outcomes = new Map();
    for (const generation of generations) {
      let outcome;
      try {
        outcome = receive(clients[generation], generation, handshake, frame);
      } catch (error) {
        outcome = { error: error.stack };
      }
      const text = JSON.stringify(outcome);
      if (!outcomes.has(text)) outcomes.set(text, { generations: [], outcome });
      outcomes.get(text).generations.push(generation);
    }
    return [...outcomes.values()];
  });
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(replay(JSON.parse(line))));
}
