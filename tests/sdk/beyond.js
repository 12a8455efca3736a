// Scenarios that Colyseus has no counterpart for, or cannot pass.

export async function accounts(t) {
  const email = `ann-${t.generation}@example.com`;
  const client = await t.client();
  const accountInRoom = async () => (await client.create("whoami")).next("account");
  const stranger = await accountInRoom();
  const guest = await client.auth.signInAnonymously({ name: "Ann" });
  const asGuest = await accountInRoom();
  const registered = await client.auth.registerWithEmailAndPassword(email, "hunter22");
  await client.auth.signOut();
  const { code, message } = await t.failure(client.auth.signInWithEmailAndPassword(email, "wrong"));
  await client.auth.signInWithEmailAndPassword(email, "hunter22");
  return {
    stranger,
    guest: guest.user,
    registered: registered.user,
    userData: (await client.auth.getUserData()).user,
    inRooms: [asGuest, await accountInRoom()],
    wrong: { code, message },
  };
}

export async function allGenerationsInOneRoom(t) {
  const rooms = [];
  for (const name of t.data.generations) {
    const client = await t.client(name);
    const join = rooms.length ? client.joinById : client.create;
    rooms.push(await join(rooms[0]?.roomId ?? "arena", { name }));
  }
  for (const [n, room] of rooms.entries()) {
    room.send("move", { x: n + 0.5 });
    room.send("log", [`line ${n}`, "end"]);
    await t.until(() => rooms.every(({ state }) => state?.round === n + 2));
  }
  return rooms.map((room) => room.state.toJSON());
}

export async function overTheRateLimit(t) {
  const room = await (await t.client()).create("anything");
  for (let n = 0; n < 50000; n++) room.send("spam");
  return { closed: await room.closed(), errors: room.errors };
}

export async function shutdown(t) {
  const rooms = [];
  for (const name of t.data.generations) rooms.push(await (await t.client(name)).create("arena", { name }));
  await t.until(() => rooms.every(({ state }) => state?.round));
  await t.ask("signal");
  return Promise.all(rooms.map((room) => room.closed()));
}

export async function refusalPast599(t) {
  const client = await t.client();
  client.auth.token = "banned";
  const { code, message } = await t.failure(client.create("gated"));
  return { code, message };
}
