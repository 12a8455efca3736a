// Each scenario returns what its clients saw, less random ids. The same ones run against Relica
// and against Colyseus, and test_parity.py compares the results.

const refusal = async (t, promise) => (await t.failure(promise)).code;
const seen = (room) => ({ inbox: room.inbox, errors: room.errors, closes: room.closes });

async function pair(t, name, options = {}) {
  const first = await (await t.client()).create(name, { name: "ann", ...options });
  const second = await (await t.client()).joinById(first.roomId, { name: "bob" });
  return [first, second];
}

/** Everything sent to the room before this has been answered. */
async function settle(room) {
  room.send(300, 0);
  await room.next(301);
}

async function echoes(t, payloads) {
  const room = await (await t.client()).create("plain");
  const replies = {};
  for (const [name, payload] of Object.entries(payloads)) {
    room.send("echo", payload);
    replies[name] = await room.next("echo");
  }
  return replies;
}

export async function everyMethodJoins(t) {
  const client = await t.client();
  const map = `methods-${t.generation}`;
  const created = await client.create("plain", { map, deep: { list: [1, "é", null] } });
  const rooms = [
    created,
    await client.join("plain", { map }),
    await client.joinOrCreate("plain", { map }),
    await client.joinById(created.roomId),
    await client.joinOrCreate("plain", { map: `${map}-other` }),
    await client.create("plain", { map }),
  ];
  return Promise.all(rooms.map(async (room) => {
    const { options: { map: _, ...options }, ...welcome } = await room.next("welcome");
    return { name: room.name, shared: room.roomId === created.roomId, options, ...welcome };
  }));
}

export async function matchmakingRefusals(t) {
  const client = await t.client();
  const full = await client.create("plain", { seats: 1 });
  const locked = await client.create("plain");
  const hidden = await client.create("plain", { map: "hidden" });
  locked.send("lock");
  hidden.send("hide");
  await Promise.all([locked.next("done"), hidden.next("done")]);
  return {
    unknownType: await refusal(t, client.joinOrCreate("nowhere")),
    noneOpen: await refusal(t, client.join("plain", { map: "deserted" })),
    unknownId: await refusal(t, client.joinById("nowhere00")),
    full: await refusal(t, client.joinById(full.roomId)),
    locked: await refusal(t, client.joinById(locked.roomId)),
    private: await refusal(t, client.join("plain", { map: "hidden" })),
    privateById: (await client.joinById(hidden.roomId)).roomId === hidden.roomId,
    badToken: await refusal(t, client.reconnect(`${full.roomId}:madeup`)),
    tokenOfNoRoom: await refusal(t, client.reconnect("nowhere00:madeup")),
  };
}

export async function hooksRefuse(t) {
  const client = await t.client();
  const told = {};
  for (const fail of ["create", "code", "join"]) {
    const { code, message } = await t.failure(client.create("plain", { fail }));
    told[fail] = { code, message };
  }
  return { ...told, auth: await refusal(t, client.create("plain", { fail: "auth" })) };
}

export async function ownTokens(t) {
  const client = await t.client();
  const missing = await refusal(t, client.create("gated"));
  client.auth.token = "forged";
  const { code, message } = await t.failure(client.create("gated"));
  client.auth.token = "valid";
  const admitted = (await client.create("gated")).name;
  const { auth } = await (await client.create("plain")).next("welcome");
  return { missing, forged: { code, message }, admitted, auth };
}

export async function longToken(t) {
  const client = await t.client();
  client.auth.token = "t".repeat(9000);
  const { auth } = await (await client.create("plain")).next("welcome");
  return auth.token === client.auth.token;
}

export async function queriesByListing(t) {
  const client = await t.client();
  const map = `queries-${t.generation}`;
  const [open, locked, hidden] = await Promise.all([0, 1, 2].map(() => client.create("plain", { map })));
  locked.send("lock");
  hidden.send("hide");
  await Promise.all([locked.next("done"), hidden.next("done")]);
  const counts = [];
  for (const fields of [{ locked: true }, { private: false }, { unlisted: false }, { roomId: open.roomId }]) {
    open.send("find", { map, ...fields });
    counts.push(await open.next("found"));
  }
  return counts;
}

export async function hugeFilter(t) {
  const client = await t.client();
  const room = await client.create("filed", { stake: 1e20 });
  const lobby = await client.create("lobby");
  const listing = (await lobby.next("rooms")).find(({ roomId }) => roomId === room.roomId);
  return [listing.metadata, (await client.join("filed", { stake: 1e20 })).roomId === room.roomId];
}

export async function oneMessageASecondAfterComingBack(t) {
  const client = await t.client();
  const room = await client.create("strict");
  if (room.reconnection) room.reconnection.maxRetries = 0;
  room.send("count");
  const before = await room.next("count");
  room.cut();
  await room.closed();
  const back = await t.until(() => client.reconnect(room.reconnectionToken).catch(() => null));
  back.send("count");
  return [before, await back.next("count")];
}

export async function reservedSeat(t) {
  const client = await t.client();
  const host = await client.create("plain");
  host.send("invite");
  const seat = await host.next("seat");
  const room = await client.consumeSeatReservation(seat);
  const elsewhere = room.roomId !== host.roomId;
  const unknown = await refusal(t, client.consumeSeatReservation({ ...seat, sessionId: "nobody" }));
  return { elsewhere, welcome: await room.next("welcome"), unknown };
}

export function records(t) {
  const shapes = Array.from({ length: 80 }, (_, n) => ({ [`key${n}`]: n }));
  return echoes(t, {
    point: { x: 1, y: 2 },
    empty: {},
    repeated: [{ x: 1 }, { x: 2 }, { y: { x: 3 } }],
    recursive: { next: { next: { next: null } } },
    likeRecordIds: [{ a: 63 }, 64, 65, 127, { a: 64 }],
    moreShapesThanIds: [shapes, shapes],
    oddKeys: { "": 1, 7: 2, "ключ": 3 },
  });
}

export function oddPayloads(t) {
  return echoes(t, {
    constants: [null, true, false, "", []],
    integers: [-1, -33, 255, 65536, 2 ** 31, 2 ** 32, -(2 ** 31) - 1, 2 ** 53 - 1, 1.7e12],
    floats: [1.5, -0.1, 1e300, NaN, Infinity, -Infinity],
    text: ["é", "日本語", "👩‍🚀", "a\0b", "x".repeat(300)],
    dates: [new Date(0), new Date(1700000000123), new Date(-1000)],
    bytes: [new Uint8Array([0, 1, 255]), new Uint8Array(0)],
    set: new Set([1, 2]),
    map: new Map([["a", 1], [2, 3]]),
    huge: 2n ** 62n,
  });
}

export function valuesThatPythonLacks(t) {
  return echoes(t, {
    absent: undefined,
    nested: { gone: undefined },
    smallBigInt: 5n,
    invalidDate: new Date(NaN),
  });
}

export async function messageTypes(t) {
  const [ann, bob] = await pair(t, "plain");
  ann.sendBytes("raw", new Uint8Array([1, 2, 3]));
  ann.send("shout", "hello");
  ann.send("warn");
  await settle(ann);
  await settle(bob);
  const wild = await (await t.client()).create("anything");
  const caught = [];
  for (const type of ["any", 7, -5, 70000, "t".repeat(40), "тип"]) {
    wild.send(type, { n: 1 });
    caught.push(await wild.next("got"));
  }
  return { ann: seen(ann), bob: seen(bob), caught };
}

export async function largeBroadcast(t) {
  const rooms = await pair(t, "plain");
  const intact = [];
  for (const size of [120, 126, 2000, 65536, 300000, 2000]) {
    rooms[0].send("large", size);
    for (const room of rooms) intact.push((await room.next("large")) === "ab".repeat(size / 2));
  }
  return intact;
}

export async function requests(t) {
  const room = await (await t.client()).create("plain");
  const failed = async (type) => {
    const { name, reason } = await t.failure(room.request(type));
    return { name, reason };
  };
  return {
    many: await Promise.all(Array.from({ length: 300 }, (_, n) => room.request("double", n))),
    later: await room.request("later", { a: [1] }),
    nothing: await room.request("nothing"),
    refused: await failed("refuse"),
    unknown: await failed("unheard"),
    crashed: await failed("crash"),
    stillOpen: await room.request("double", 2),
  };
}

export async function faultText(t) {
  const room = await (await t.client()).create("plain");
  return (await t.failure(room.request("crash"))).message;
}

export async function pings(t) {
  const client = await t.client();
  const room = await client.create("plain");
  const inRoom = await new Promise((resolve) => room.ping(resolve));
  return [inRoom >= 0, (await client.getLatency({ timeout: 20000 })) >= 0];
}

export async function partings(t) {
  const told = {};
  const ways = {
    leave: (room) => room.leave(),
    kick: (room) => room.send("kick", 4123),
  };
  for (const [name, part] of Object.entries(ways)) {
    const [ann, bob] = await pair(t, "plain", { patience: 0.05 });
    part(bob);
    told[name] = { own: await bob.closed(), others: await ann.next("left") };
  }
  const rooms = await pair(t, "plain");
  rooms[0].send("end");
  return { ...told, end: await Promise.all(rooms.map((room) => room.closed())) };
}

export async function kickWithoutCode(t) {
  const room = await (await t.client()).create("plain");
  if (room.reconnection) room.reconnection.enabled = false;
  room.send("kick");
  return room.closed();
}

export async function kickedClientsSeat(t) {
  const [, bob] = await pair(t, "plain");
  bob.send("kick", 4123);
  await bob.closed();
  return (await t.client()).reconnect(bob.reconnectionToken).then(() => "kept", () => "gone");
}

export async function unknownMessage(t) {
  const room = await (await t.client()).create("plain");
  room.send("unheard");
  return { closed: await room.closed(), errors: room.errors.map(({ code }) => code) };
}

export async function messageOf5000Bytes(t) {
  const room = await (await t.client()).create("plain");
  room.send("echo", "x".repeat(5000));
  await t.until(() => room.closes.length || room.inbox.length > 1);
  return room.closes[0] ?? "delivered";
}

export async function oversizedMessage(t) {
  const room = await (await t.client()).create("plain");
  room.send("echo", "x".repeat(70000));
  return room.closed();
}

export async function manualReconnection(t) {
  const [ann, bob] = await pair(t, "plain");
  await settle(bob);
  if (bob.reconnection) bob.reconnection.maxRetries = 0;
  bob.leave(false);
  const dropped = await ann.next("dropped");
  const client = await t.client();
  const back = await client.reconnect(bob.reconnectionToken);
  return {
    dropped,
    sameSession: back.sessionId === bob.sessionId,
    newToken: back.reconnectionToken !== bob.reconnectionToken,
    counts: [await ann.next("back"), await back.next("back")],
    oldToken: await refusal(t, client.reconnect(bob.reconnectionToken)),
  };
}

export async function expiredReconnection(t) {
  const [ann, bob] = await pair(t, "plain", { patience: 0.05 });
  await settle(bob);
  if (bob.reconnection) bob.reconnection.maxRetries = 0;
  bob.cut();
  const others = [await ann.next("dropped"), await ann.next("left")];
  return { others, late: await refusal(t, (await t.client()).reconnect(bob.reconnectionToken)) };
}

export async function automaticReconnection(t) {
  const [ann, bob] = await pair(t, "arena");
  ann.send("log", ["a", "b", "c"]);
  await t.until(() => bob.state?.log?.length === 3);
  const events = [];
  bob.onDrop((code) => (events.push(code), bob.send("shout", "queued")));
  bob.onReconnect(() => events.push("reconnected"));
  bob.reconnection.minDelay = 200;
  bob.cut();
  await ann.next("dropped");
  ann.send("log", ["z", "y"]);
  const heard = await ann.next("heard");
  await t.until(() => bob.state.round === 3);
  return { events, heard, state: bob.state.toJSON(), closes: bob.closes };
}

export async function automaticReconnectionTooLate(t) {
  const [ann, bob] = await pair(t, "plain", { patience: 0.01 });
  await settle(bob);
  const reconnect = bob.connection.reconnect.bind(bob.connection);
  bob.connection.reconnect = (query) => ann.next("left").then(() => reconnect(query));
  bob.cut();
  return { closed: await bob.closed(), errors: bob.errors.map(({ code }) => code) };
}

export async function schemaState(t) {
  const [ann, bob] = await pair(t, "arena");
  const states = [];
  const record = async (condition) => {
    await t.until(() => condition(ann.state));
    states.push(ann.state.toJSON());
  };
  await record((state) => state?.players?.size === 2);
  const callbacks = t.sdk.getStateCallbacks(ann);
  const heard = [];
  callbacks(ann.state).players.onRemove((_, key) => heard.push(`removed ${key}`));
  callbacks(ann.state).players.onAdd((player, key) => {
    callbacks(player).listen("x", (x) => heard.push(`${key} at ${x}`));
  });
  bob.send("move", { x: 1.5 });
  bob.send("log", ["é", "two"]);
  await record((state) => state.round === 2);
  await bob.leave();
  await record((state) => state.players.size === 1);
  return { states, heard };
}

export async function lobby(t) {
  const client = await t.client();
  const mode = `mode-${Math.random()}`;
  const shown = ({ name, clients, maxClients, locked, metadata, createdAt, ...rest }) => ({
    name, clients, maxClients, locked,
    sameMode: metadata.mode === mode, dated: createdAt instanceof Date, rest: Object.keys(rest).sort(),
  });
  const first = await client.create("listed", { mode });
  await client.create("listed", { mode: "another" });
  const watcher = await client.create("lobby", { filter: { name: "listed", metadata: { mode } } });
  const atFirst = (await watcher.next("rooms")).map(shown);
  const second = await client.create("listed", { mode });
  const isSecond = ([type, [id, listing]]) => type === "+" && id === second.roomId && listing.clients;
  const added = shown((await t.until(() => watcher.inbox.find(isSecond)))[1][1]);
  await first.leave();
  const removed = (await watcher.next("-")) === first.roomId;
  watcher.send("filter", { name: "nothing" });
  return { atFirst, added, removed, filtered: await watcher.next("rooms") };
}

export async function relay(t) {
  const [ann, bob] = await pair(t, "relay", { maxClients: 2 });
  ann.send("wave", { hand: "left" });
  const [sender, payload] = await bob.next("wave");
  await t.until(() => ann.state?.players?.size === 2);
  const { sessionId, ...player } = ann.state.players.get(bob.sessionId).toJSON();
  return {
    ids: [sender === ann.sessionId, sessionId === bob.sessionId],
    payload,
    player,
    senderHeard: ann.inbox,
    third: await refusal(t, (await t.client()).joinById(ann.roomId)),
  };
}

export async function queue(t) {
  const client = await t.client();
  const first = await client.create("queue", { rank: 10 });
  const waiting = [first, await client.joinById(first.roomId, { rank: 12 })];
  const matches = [];
  for (const room of waiting) {
    matches.push(await client.consumeSeatReservation(await room.next("seat")));
    room.send("confirm");
  }
  return {
    together: matches[0].roomId === matches[1].roomId,
    options: (await matches[1].next("welcome")).options,
    closes: await Promise.all(waiting.map((room) => room.closed())),
    firstSize: await first.next("clients"),
  };
}

export async function healthCheck(t) {
  const { data } = await (await t.client()).http.get("/__healthcheck");
  return data;
}

export async function cors(t) {
  const { status, headers } = await fetch(`${t.url}/matchmake/joinOrCreate/plain`, {
    method: "OPTIONS",
    headers: { Origin: "https://game.example", "Access-Control-Request-Headers": "authorization" },
  });
  const allowed = (what) => headers.get(`access-control-allow-${what}`);
  return [status, allowed("origin"), allowed("credentials"), /authorization/i.test(allowed("headers"))];
}

export async function filterFieldsInListings(t) {
  const client = await t.client();
  const { roomId } = await client.create("plain", { map: "moor" });
  const listings = await (await client.create("lobby")).next("rooms");
  const { map, metadata } = listings.find((listing) => listing.roomId === roomId);
  return { map, metadata };
}
