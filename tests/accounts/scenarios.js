// An account's whole life, through each SDK's own calls.

export async function life(t) {
  const client = await t.client();
  const { auth, http } = client;
  const email = `ann-${t.generation}@example.com`;
  const statusOf = async (token) =>
    (await fetch(`${t.url}/whoami`, { headers: { authorization: `Bearer ${token}` } })).status;
  const seen = {};

  const guest = await auth.signInAnonymously();
  const room = await client.create("mine");
  await auth.registerWithEmailAndPassword(email, "the first");
  await room.closed();
  seen.guest = [await statusOf(guest.token), room.errors.length, room.closes];
  seen.sameSeat = (await client.joinOrCreate("mine")).roomId === room.roomId;

  seen.resetAsked = await auth.sendPasswordResetEmail(email);
  const link = new URL((await http.get(`/outbox/reset-password/${email}`)).data);
  const body = new URLSearchParams({ token: link.searchParams.get("token"), password: "second" });
  await fetch(link.origin + link.pathname, { method: "POST", body });
  seen.afterReset = (await t.failure(auth.getUserData())).code;
  await auth.signInWithEmailAndPassword(email, "second");

  const change = { password: "second", newPassword: "the third" };
  auth.token = (await http.post("/auth/change-password", { body: change })).data.token;
  seen.sameAccount = (await auth.getUserData()).user.id === guest.user.id;

  await http.post("/auth/logout");
  seen.afterLogout = await statusOf(auth.token);

  const { token } = await auth.signInWithEmailAndPassword(email, "the third");
  seen.players = (await http.get("/auth/account/export")).data.players.length;
  await (http.delete ?? http.del).call(http, "/auth/account", { body: { password: "the third" } });
  seen.afterDeletion = await statusOf(token);
  return seen;
}
