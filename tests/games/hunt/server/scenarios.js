// A player's evening with an official SDK, for test_sdks.py.

async function startHunting(t) {
  const client = await t.client();
  await client.auth.signInAnonymously();
  const { data: hero } = await client.http.post("/api/heroes", { body: { name: "Zoë" } });
  const askedMs = Date.now();
  const room = await client.joinOrCreate("hunt", { heroId: hero.id });
  const joinedMs = Date.now();
  room.send("rejoin", { auto: true }); // So that a slow run does not end in camp.
  const read = async () => (await client.http.get(`/api/heroes/${hero.id}`)).data;
  return { client, room, heroId: hero.id, read, askedMs, joinedMs };
}

function eventsIn(room) {
  return room.inbox.filter(([type]) => type === "events").flatMap(([, events]) => events);
}

function hear(t, room, kind) {
  return t.until(() => eventsIn(room).find((event) => event[0] === kind));
}

export async function survivesAKill(t) {
  const { client, room, heroId, read, askedMs, joinedMs } = await startHunting(t);
  const keyframe = await room.next("frame");
  const delta = await t.until(() => room.inbox.find(([type, sent]) => type === "frame" && !sent[1]));
  room.send("potion");
  await hear(t, room, "potion");
  room.send("potion", { potion: "might" });
  const refusal = await t.until(() => room.errors[0]);
  const stranger = await t.client();
  const barred = await t.failure(stranger.joinById(room.roomId, { heroId }));
  const watcher = await stranger.joinById(room.roomId);
  await hear(t, watcher, "swing");
  await watcher.leave();
  await hear(t, room, "reward");
  await room.leave();
  await t.until(async () => (await read()).gold);

  await t.ask("crash");

  let readMs;
  const found = await t.until(async () => {
    readMs = Date.now();
    const hero = await read();
    return hero.tick !== null && hero;
  });
  const elapsedMs = [readMs - joinedMs, Date.now() - askedMs];
  const back = await client.joinOrCreate("hunt", { heroId });
  await hear(t, back, "swing");
  back.send("leave");
  const closedWith = await back.closed();
  const roomIds = [room.roomId, found.roomId, back.roomId];
  const heard = [...eventsIn(room), ...eventsIn(back)];
  const home = await read();
  const refusals = [refusal.message, barred.message];
  return { keyframe, delta: delta[1], refusals, found, elapsedMs, closedWith, roomIds, heard, home };
}

export async function ridesOutADeploy(t) {
  const { client, room, heroId, read } = await startHunting(t);
  const drops = [];
  room.onDrop?.((code) => drops.push(code));
  if (room.reconnection) Object.assign(room.reconnection, { maxDelay: 100, maxRetries: 600 });
  await hear(t, room, "swing");
  const before = await read();

  await t.ask("stop");
  const closedWith = await t.until(() => drops[0] ?? room.closes[0]);
  room.inbox.length = 0;
  await t.ask("start");

  const back = room.reconnection ? room : await client.joinOrCreate("hunt", { heroId });
  const keyframe = await back.next("frame");
  back.send("potion");
  await hear(t, back, "potion");
  return { before, closedWith, keyframe, left: [...back.closes], after: await read() };
}
