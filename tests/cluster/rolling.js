// A stock client, with its reconnection left to the SDK, while the servers behind it restart.
import { setTimeout as sleep } from "node:timers/promises";

export async function fight(t) {
  const rooms = [];
  for (const generation of t.data.generations) {
    const client = await t.client(generation);
    await client.auth.signInAnonymously();
    const room = await client.joinOrCreate("mine");
    Object.assign(room.reconnection, { delay: 100, minDelay: 100 }); // The SDK's own.
    rooms.push(room);
  }
  const allActAndHear = async () => {
    for (const room of rooms) {
      const player = room.reconnectionToken.split(".")[1];
      const heard = ([type, events]) =>
        type === "events" && events.some((event) => event[0] === "did" && event[4] === player);
      room.inbox.length = 0;
      await t.until(async () => {
        room.send("nap", { ticks: 1 }); // Again and again, as one may go down with its socket.
        await sleep(100);
        return room.inbox.some(heard);
      });
    }
  };
  let returns = 0;
  for (const room of rooms) room.onReconnect(() => returns++);
  for (const step of t.data.steps) {
    await allActAndHear();
    await t.ask(...step);
  }
  await allActAndHear();
  return { returns, closes: rooms.flatMap((room) => room.closes) };
}
