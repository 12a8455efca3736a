// Reads the kinds of field that came with 0.18, through generated classes alone.
import { Client } from "@colyseus/sdk";
import { Meadow, type MeadowRoom } from "./meadow.js";

export async function play(url: string) {
  const room = await new Client(url).create<MeadowRoom>("meadow", {}, Meadow);
  const { state } = room;
  await new Promise<void>((resolve) => room.onStateChange(() => state.swarm.size && resolve()));
  const seen = {
    seed: String(state.seed + 1n),
    flowers: [...state.flowers.values()],
    bees: state.swarm.toArray().map((bee) => [bee.heading, bee.height]),
  };
  await room.leave();
  return seen;
}
