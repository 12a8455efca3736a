/** A separate site, which has the key and the function printed in docs/guides/tickets.md. */
export async function entering(t) {
  const { makeTicket } = await import(`data:text/javascript,${encodeURIComponent(t.data.source)}`);
  const client = await t.client();
  await client.auth.signInAnonymously();
  const room = await client.create("tally");
  room.send("ticket", makeTicket(t.data.key, room.roomId, { sub: "site-7", name: "Zoë", host: true }));
  const [{ name, host }] = (await room.next("lobby")).people;
  await room.next("frame");
  room.send("start");
  const [, , [row]] = await room.next("frame");
  return { name, host, row };
}
