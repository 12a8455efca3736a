// Prediction and rewinding in the room "race", over a slow link. Results hold no timings, so the
// same ones must come from Relica and from Colyseus.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { schema, t as types } from "@colyseus/schema";
import { Callbacks, Predict } from "sdk-0.18";

const ONE_WAY_MS = 60;

/** A client whose every byte is late, both ways. */
async function distantClient(t) {
  const { port } = new URL((t.direct ??= t.url));
  const link = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [[near, far], [far, near]]) {
      from.on("data", (bytes) => setTimeout(() => to.write(bytes), ONE_WAY_MS));
      from.on("close", () => setTimeout(() => to.destroy(), ONE_WAY_MS));
      from.on("error", () => {});
    }
  });
  await once(link.listen(0, "127.0.0.1").unref(), "listening");
  t.url = `http://127.0.0.1:${link.address().port}`;
  return t.client();
}

const runnerOf = (t, room) => t.until(() => room.state.runners?.get(room.sessionId));
const caughtUp = (t, input) => t.until(() => input.pendingCount === 0);
const clamped = (dx) => Math.max(-1, Math.min(dx, 1));

function send(input, fields) {
  Object.assign(input.data, fields);
  input.send();
}

async function race(t, options) {
  const room = await (await distantClient(t)).create("race");
  const runner = await runnerOf(t, room);
  const input = room.input(options);
  const predict = Predict.get(room);
  // The client does not know that a trap costs 5.
  const step = (context, state, move) => { state.x += clamped(move.dx) * 3 * context.dt; };
  const me = predict.reconciler(runner, { input, step, fields: ["x"] });
  const truth = [0];
  let [misacknowledged, unanswered, replayedRightly] = [0, 0, true];
  room.onStateChange(() => {
    misacknowledged += runner.x !== truth[input.lastProcessed];
    predict.tick();
    // Once the trap is heard of, replaying the rest must give what the server will have.
    if (input.lastProcessed >= 5) replayedRightly &&= me.state.x === truth.at(-1);
  });
  for (let number = 1; number <= 20; number++) {
    const move = { dx: [1, 1, 100, -1, 0][number % 5], trap: number === 5 };
    truth.push(truth.at(-1) + (clamped(move.dx) * 3 * input.stepSeconds - 5 * move.trap));
    const before = me.state.x;
    send(input, { ...move, lean: number / 10, turn: 431 + number, count: -(2 ** 40), word: `née ${number >> 2}` });
    unanswered += Math.sign(me.state.x - before) !== clamped(move.dx);
    await sleep(input.stepMs);
  }
  await caughtUp(t, input);
  const { tickRate, patchRate, subSteps, lastProcessed } = input;
  return {
    rates: { tickRate, patchRate, subSteps },
    lastProcessed, misacknowledged, unanswered, replayedRightly,
    predicted: me.state.x,
    server: runner.toJSON(),
    knowsTheLatency: room.clock.smoothedRtt() >= 2 * ONE_WAY_MS - 5,
  };
}

export const predictsAndReconciles = (t) => race(t);

export const unreliableMode = (t) => race(t, { mode: "unreliable" });

/** The value between the two patches around `time`, as the SDK draws it. */
function blend(patches, field, time) {
  const after = patches.findIndex((patch) => patch.time >= time);
  const [a, b] = [patches[after - 1], patches[after]];
  return a[field] + ((b[field] - a[field]) * (time - a.time)) / (b.time - a.time);
}

async function shoot(t, options, count = 5) {
  const room = await (await distantClient(t)).create("race");
  await runnerOf(t, room);
  const hare = room.state.hares.get("hare");
  const predict = Predict.get(room, { mode: "lerp", delay: 100 });
  predict.attachAll("hares", { fields: ["x"] });
  const input = room.input({ renderDelay: 100, ...options });
  const patches = [];
  room.onStateChange(() => patches.push({ time: room.clock.lastServerTime(), ...hare.toJSON() }));
  // Until the client knows the latency, and has seen the moments at which it will aim.
  const hasSeenEnough = () => room.clock.serverNow() - room.clock.smoothedRtt() - patches[0]?.time > 300;
  while (input.lastProcessed < 3 || !hasSeenEnough()) {
    send(input, {});
    await sleep(input.stepMs);
  }
  for (let fired = 0; fired < count; fired++) {
    predict.tick();
    send(input, { aim: predict.value(hare, "x") });
    await sleep(input.stepMs);
  }
  await caughtUp(t, input);
  const shots = await Promise.all(Array.from({ length: count }, () => room.next("shot")));
  return { shots, patches };
}

async function verdicts(t, options) {
  const { shots, patches } = await shoot(t, options);
  return shots.map((shot) => ({
    asDrawn: Math.abs(shot.x - blend(patches, "x", shot.time)) < 1e-9,
    asReckoned: Math.abs(shot.lean - blend(patches, "lean", shot.reckonTime)) < 1e-4,
    hasMovedOn: shot.live > shot.x && shot.reckonTime > shot.time,
  }));
}

export const rewinds = (t) => verdicts(t, { allowRewind: (move) => move.aim > 0 });

export const rewindsInUnreliableMode = (t) => verdicts(t, { mode: "unreliable" });

export async function comesBack(t) {
  const Runner = schema({ x: types.float64(), sum: types.float64(), lean: types.float32(), word: types.string() });
  const Track = schema({ runners: types.map(Runner), hares: types.map(Runner), seen: types.array("string") });
  const client = await distantClient(t);
  const room = await client.create("race", {}, Track);
  const words = [];
  Callbacks.get(room).listen(await runnerOf(t, room), "word", (word) => word && words.push(word));
  const input = room.input();
  send(input, { dx: 1, word: "before" });
  await caughtUp(t, input);

  const back = new Promise((resolve) => room.onReconnect(resolve));
  room.cut();
  await back;
  send(input, { word: "after" });
  await caughtUp(t, input);

  room.reconnection.enabled = false;
  room.cut();
  await room.closed();
  const again = await client.reconnect(room.reconnectionToken, Track);
  const runner = await runnerOf(t, again);
  send(again.input(), { dx: 1, pace: 30 });
  await caughtUp(t, again.input());
  return { words, acknowledged: [input.lastProcessed, again.input().lastProcessed], x: runner.x };
}

/** Relica's own: an older SDK cannot join a Colyseus 0.18 room that has state. */
export async function olderClientsWatch(t) {
  const room = await (await t.client()).create("race");
  const watchers = await Promise.all(t.data.map(async (one) => (await t.client(one)).joinById(room.roomId)));
  const hearAll = (word) => {
    send(room.input(), { word });
    const hears = (watcher) => watcher.state.runners?.get(room.sessionId)?.word === word;
    return Promise.all(watchers.map((watcher) => t.until(() => hears(watcher))));
  };
  const [, middle, newest] = watchers;
  const times = [];
  newest.onStateChange(() => times.push(newest.clock.lastServerTime()));
  const heard = await hearAll("hello");
  const back = new Promise((resolve) => middle.onReconnect(resolve));
  middle.cut();
  await back;
  const heardAgain = await hearAll("again");
  // A patch that came as two frames would repeat every time.
  return { heard, heardAgain, onceForEachPatch: new Set(times).size > 0.75 * times.length };
}
