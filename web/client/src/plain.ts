import type { Client, Room } from "@colyseus/sdk";

import type { Account } from "./account.js";
import { Connection } from "./connection.js";
import { Failure } from "./failure.js";
import type { Game } from "./game.js";
import { rememberSeat } from "./seats.js";

export type Join = (client: Client) => Promise<Room>;

export interface JoinOptions {
  /** Called when a lost seat turns out not to have been kept. It may join anew. */
  afresh?: (client: Client) => Promise<Room> | undefined;
}

/** The first of these seats that its room has kept. */
export async function reclaim(client: Client, tokens: string[]): Promise<Room | undefined> {
  for (const token of tokens) {
    try {
      return await client.reconnect(token);
    } catch (error) {
      if (Failure.of(error).reason !== "gone") throw error;
    }
  }
}

/** A connection that comes back to its own seat, for as long as the room keeps that. */
export function keepSeat<G extends Game>(room: Room, client: Client, account: Account, { afresh }: JoinOptions): Connection<G> {
  const connection = new Connection<G>(room, account, async (lost, signal) => {
    const kept = await reclaim(client, [lost.reconnectionToken]);
    return kept ?? (signal.aborted ? undefined : afresh?.(client)) ?? Promise.reject(new Failure("gone", "", 524));
  });
  let forget = rememberSeat(room);
  connection.on("rejoin", (room) => {
    forget();
    forget = rememberSeat(room);
  });
  connection.on("status", (status) => status === "ended" && forget());
  return connection;
}
