// For test_nginx.py.

export async function huntsThroughARestart(t) {
  const client = await t.client();
  await client.auth.signInAnonymously();
  const { data: hero } = await client.http.post("/api/heroes", { body: { name: "Ada" } });
  const room = await client.joinOrCreate("hunt", { heroId: hero.id });
  Object.assign(room.reconnection, { maxDelay: 100, maxRetries: 600 });
  const secrets = [client.auth.token, room.sessionId, room.reconnectionToken.split(":")[1]];
  const before = await room.next("frame");
  await room.next("events");

  await t.ask("stop");
  await t.until(() => room.reconnection.retryCount > 2);
  room.inbox.length = 0;
  await t.ask("start");

  const after = await room.next("frame");
  await room.request("rejoin", { auto: true });
  return { before, after, secrets, left: [...room.closes] };
}
