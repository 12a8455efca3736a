// Joins with the generated classes and no handshake, and prints what it then holds.
import { Client } from "@colyseus/sdk";
import { ArenaState, Bag } from "./arena.js";

export async function play(url: string) {
  const room = await new Client(url).create<ArenaState>("arena", {}, ArenaState);
  const state: ArenaState = room.state;
  room.send("drop", "gem");
  await new Promise<void>((resolve) => room.onStateChange(() => state.floor.length && resolve()));
  const bag = state.floor[0] as Bag;
  const seen = {
    classes: [state.favourite!, bag, ...bag.contents].map((item) => item.constructor.name),
    isShared: bag.owner === state.players.get("ann"),
    state: JSON.parse(JSON.stringify(state)),
  };
  await room.leave();
  return seen;
}
