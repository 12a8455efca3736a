import type { Client, Room } from "@colyseus/sdk";

import type { Account } from "./account.js";
import type { Game } from "./game.js";
import type { Requests } from "./requests.js";
import { SimulationConnection, type SimulationEvents, type WatchOptions } from "./simulation.js";

export interface Person {
  id: number;
  name: string;
  host: boolean;
  present: boolean;
  slot: string | null;
  ready: boolean;
  wants: string | null;
  out: boolean;
}

export interface Lobby<Outcome = any> {
  phase: "lobby" | "playing" | "over";
  people: Person[];
  outcome?: Outcome;
}

export interface Welcome<Slot = any> {
  /** An `id` in the lobby's `people`. */
  you: number;
  setup: any;
  slots: Record<string, Slot>;
  speed: number;
}

interface HostedEvents<G> extends SimulationEvents<G> {
  /** On each socket, before anything else. */
  welcome: [welcome: Welcome];
  lobby: [lobby: Lobby];
}

interface LobbyCommands {
  commands: { claim: string; release: undefined; swap: string; ready?: boolean; rename: string; start: undefined };
}

type WithLobby<G> = G extends { commands: object } | { messages: object } ? G & LobbyCommands : G;

/** A person's place in a hosted room. */
export class HostedConnection<G extends Game = Game> extends SimulationConnection<WithLobby<G>, HostedEvents<WithLobby<G>>> {
  constructor(room: Room, account: Account, enter: () => Promise<Room>, options: WatchOptions) {
    super(room, account, enter, options);
    this.hear("welcome", (welcome: Welcome) => this.emit("welcome", welcome));
    this.hear("lobby", (lobby: Lobby) => this.emit("lobby", lobby));
  }
}

export interface HostedOptions extends WatchOptions {
  /** Gets a ticket from your own site, in place of `/auth/ticket`. It is called for every socket. */
  ticket?: (roomId: string) => Promise<string>;
}

/** A socket that has shown a fresh ticket. A host has its first already, as `created`. */
export async function enter(
  client: Client,
  requests: Requests,
  roomId: string,
  options: HostedOptions,
  created?: Room,
): Promise<Room> {
  const ticket = options.ticket
    ? await options.ticket(roomId)
    : (await requests.change<{ ticket: string }>("post", "/auth/ticket", { roomId })).ticket;
  const room = created?.connection.isOpen ? created : await client.joinById(roomId);
  room.send("ticket", ticket);
  return room;
}
