// Compiles only if what is right is accepted, and each marked line is refused.
import { Client } from "@colyseus/sdk";
import type { ArenaRoom, Player } from "./arena.js";
import type { DeepMineRoom } from "./deepmine.js";
import type { TrackRoom } from "./track.js";

export async function play(url: string) {
  const room = await new Client(url).create<ArenaRoom>("arena");
  const waited = await room.request("plan", { type: "wait" });
  const ticks: number | undefined = waited && waited.ticks;
  const sum: number = await room.request('sell "all"', { by_slot: new Map([[2, 21]]) });
  const nothing = await room.request("plan", { type: "walk", toTile: [1, 2], then: [{ type: "wait" }] });
  await room.request("drop");
  await room.request(7);
  await room.leave();
  return { ticks, sum, nothing: nothing === undefined };
}

export async function mistakes(client: Client, player: Player) {
  const room = await client.create<ArenaRoom>("arena");
  const mine = await client.create<DeepMineRoom>("deep mine");
  mine.send("dig", { metres: 3 });
  mine.send("leave");
  const track = await client.create<TrackRoom>("track");
  track.input().data.turn = 1;
  // @ts-expect-error
  track.input().data.turn = "left";
  // @ts-expect-error
  mine.send("dig", { metres: "3" });
  // @ts-expect-error
  room.send("dance");
  // @ts-expect-error
  room.send("plan", { type: "walk", to_tile: [1, 2] });
  // @ts-expect-error
  room.send("plan", { type: "walk", toTile: [1, 2], then: [{ type: "run" }] });
  // @ts-expect-error: the server would get the key as a string.
  room.send('sell "all"', { by_slot: { 2: 21 } });
  // @ts-expect-error
  room.state.phase === "over";
  // @ts-expect-error
  player.team === 3;
  // @ts-expect-error: only its owner has it.
  player.diary.length;
}
