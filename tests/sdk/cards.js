import { printable } from "./harness.js";

/** Brings the pot to each amount in turn, and returns what the event and the frame said. */
export async function bets(t) {
  const client = await t.client();
  await client.auth.signInAnonymously();
  const room = await client.create("cards");
  const [, , firstRows] = await room.next("frame");
  const heard = (type) => room.inbox.filter(([found]) => found === type).map(([, each]) => each);
  const events = () => heard("events").flat().filter(([kind]) => kind === "bet");
  const pots = () => heard("frame").flatMap(([, , rows]) => rows).filter(([id]) => id === "pot");
  const seen = [];
  for (const [index, amount] of t.data.entries()) {
    room.send("bet", String(BigInt(amount) - BigInt(t.data[index - 1] ?? 0)));
    room.send("draw");
    await t.until(() => events().length > index && String(pots().at(-1)?.[2]) === amount);
    seen.push([events()[index][3], pots().at(-1)[2]]);
  }
  return printable({ seen, hasHand: JSON.stringify(firstRows).includes("secret of") });
}
