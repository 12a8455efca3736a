// A program of a user's, with the package installed, that plays over a link which it can break.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { test } from "node:test";

import { Relica } from "relica-client";

async function visitor(t) {
  const sockets = new Set();
  let fatalWords;
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const proxy = createServer((near) => {
    const far = connect(process.env.PORT, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far);
    far.on("end", () => near.end());
    far.on("data", (data) => {
      if (!(fatalWords && data.includes(fatalWords))) return near.write(data);
      fatalWords = undefined;
      cut();
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => (proxy.close(), cut()));
  const relica = new Relica(`http://127.0.0.1:${proxy.address().port}`);
  await relica.account.recallOrBecomeGuest();
  return { relica, cut, loseReply: (words) => (fatalWords = words) };
}

function next(emitter, name, isWanted = () => true) {
  return new Promise((resolve) => emitter.on(name, (value) => isWanted(value) && resolve(value)));
}

async function picksOf(relica) {
  const fresh = await relica.durable("mine");
  const view = await next(fresh, "view");
  await fresh.close();
  return view.get("mine")[0];
}

test("a command whose answer is lost happens once, and so does one made with no socket", async (t) => {
  const { relica, loseReply } = await visitor(t);
  const mine = await relica.durable("mine");
  loseReply("relica.answer");
  const first = mine.command("buy_pick");
  await next(mine, "status", (status) => status === "lost");
  await Promise.all([first, mine.command("buy_pick")]);

  assert.equal(await picksOf(relica), 3);
  await assert.rejects(mine.command("sell_pick"), { reason: "attached", message: "A miner never sells a pick." });
  await assert.rejects(mine.command("dance"), { reason: "unknown_command" });
  for (const unreadable of [10n ** 30n, JSON.parse("[".repeat(50) + "]".repeat(50))])
    await assert.rejects(mine.command("buy_pick", unreadable), { reason: "invalid_payload" });
  const ended = next(mine, "end");
  await mine.command("leave");
  assert.equal(await ended, undefined);
});

test("a post whose reply is lost is carried out once when it is tried again", async (t) => {
  const { relica, loseReply } = await visitor(t);
  loseReply('"gold"');
  await assert.rejects(relica.post("/api/gift"), { reason: "unreachable" });
  assert.deepEqual(await relica.post("/api/gift"), { gold: 5 });
  assert.deepEqual(await relica.post("/api/gift"), { gold: 10 });
});

test("a hidden tab gets lasting events only, with their big numbers whole", async (t) => {
  const mine = await (await visitor(t)).relica.durable("mine", { fleeting: ["swing"] });
  await next(mine, "view");
  globalThis.document = { hidden: true };
  const [events] = await Promise.all([next(mine, "events"), mine.command("buy_pick")]);
  delete globalThis.document;
  assert.deepEqual(events.map((event) => [event[0], event[4]]), [["gold", 10n ** 30n]]);
  await mine.close();
});

test("a guest who registers plays on, and signing out ends the connection", async (t) => {
  const { relica } = await visitor(t);
  const mine = await relica.durable("mine");
  await Promise.all([next(mine, "rejoin"), relica.account.register("ada@example.com", "long enough")]);
  await mine.command("buy_pick");
  assert.equal(await picksOf(relica), 2);

  const [failure] = await Promise.all([next(mine, "end"), relica.account.signOut()]);
  assert.equal(failure.reason, "unauthorized");
});

test("a ban reaches a page that only listens, as one loss with its reason", async (t) => {
  const { relica } = await visitor(t);
  const [mine, chat] = [await relica.durable("mine"), await relica.join((client) => client.joinOrCreate("chat"))];
  const losses = [];
  relica.account.on("lost", ({ why, message }) => losses.push([why, message]));
  const heard = Promise.all([next(mine, "end"), next(chat, "end"), next(relica.account, "lost")]);
  await (await visitor(t)).relica.post("/api/ban", { account: relica.account.user.id });

  assert.deepEqual((await heard).slice(0, 2).map(({ reason }) => reason), ["banned", "banned"]);
  await assert.rejects(relica.durable("mine"), { reason: "banned", isFinal: true });
  assert.deepEqual(losses, [["banned", "This account is banned: bots."]]);
});

test("signing in as someone else ends the last account's durable connection", async (t) => {
  await (await visitor(t)).relica.account.register("bo@example.com", "long enough");
  const { relica } = await visitor(t);
  const mine = await relica.durable("mine");
  const guest = await relica.account.signIn("bo@example.com", "long enough", { mayLeaveGuest: () => false });
  assert.deepEqual([guest.anonymous, mine.status], [true, "online"]);
  await assert.rejects(relica.account.register("bo@example.com", "long enough"), { reason: "email_taken" });

  await relica.account.signIn("bo@example.com", "long enough");
  await assert.rejects(mine.command("buy_pick"), { reason: "ended" });
  await relica.account.signOut({ everywhere: true });
  assert.equal(await relica.account.recall(), null);
});

test("a host comes back as the same person, until a second socket takes their place", async (t) => {
  const { relica, cut } = await visitor(t);
  const race = await relica.host("race", { lanes: 2 });
  const { you } = await next(race, "welcome");
  cut();
  assert.equal((await next(race, "welcome")).you, you);
  await race.request("start");
  race.send("buy_pick");
  await next(race, "view", (view) => view.get("mine")[0] === 2);

  const [failure, second] = await Promise.all([next(race, "end"), relica.enter(race.roomId)]);
  assert.equal(failure.reason, "replaced");
  await second.close();
  await assert.rejects(relica.enter("nowhere"), { reason: "gone" });
});

test("a plain room's seat is taken back, or afresh, or not at all, and a kick is final", async (t) => {
  const { relica, cut } = await visitor(t);
  const join = (options, how) => relica.join((client) => client.joinOrCreate("chat", options), how);
  const afresh = (client) => client.joinOrCreate("chat");
  const [kept, fresh, once] = [await join({ kept: true }), await join({}, { afresh }), await join({})];
  await once.request("say", "");
  const sessions = [kept, fresh].map(({ room }) => room.sessionId);
  const said = new Promise((resolve) => kept.onMessage("said", (text) => text && resolve(text)));
  cut();
  const [failure] = await Promise.all([next(once, "end"), next(kept, "rejoin"), next(fresh, "rejoin")]);

  assert.equal(failure.reason, "gone");
  assert.deepEqual([kept, fresh].map(({ room }, n) => room.sessionId === sessions[n]), [true, false]);
  assert.deepEqual([await fresh.request("say", "hello"), await said], [5, "hello"]);
  await assert.rejects(fresh.request("say", 5), { reason: "invalid_payload" });
  fresh.send("misbehave");
  assert.equal((await next(fresh, "end")).code, 4321);
  await kept.close();
});
