import type { Client, Room } from "@colyseus/sdk";

import type { Account } from "./account.js";
import { Commands } from "./commands.js";
import { Failure } from "./failure.js";
import type { CommandsOf, Game, Payload, ReplyOf } from "./game.js";
import { accountOf } from "./sign-in.js";
import { SimulationConnection, type SimulationEvents, type WatchOptions } from "./simulation.js";

const TOKEN_REFUSED = 524;

/** Why a room is not playing along. */
export type HoldUp = { state: "paused" } | { state: "catching_up"; secondsBehind: number };

export interface DurableOptions extends WatchOptions {
  /** The options that the room's hooks get. */
  options?: object;
  /** Awaited before each attempt to come back, as to fetch again what a deploy may have changed. */
  beforeRejoin?: () => Promise<unknown>;
}

/** Is given each command as it is made, and returns its promise. */
export type CommandWatcher = <Result>(name: string, answer: Promise<Result>) => Promise<Result>;

interface DurableEvents<G> extends SimulationEvents<G> {
  holdUp: [holdUp: HoldUp | null];
}

type DurableCommands<G> = CommandsOf<G> & { leave: undefined };

/** A player's, or a watcher's, place in a durable room. */
export class DurableConnection<G extends Game = Game> extends SimulationConnection<G, DurableEvents<G>> {
  holdUp: HoldUp | null = null;
  readonly #commands = new Commands((command) => this.ask("relica.command", command));
  readonly #watch: CommandWatcher;

  constructor(room: Room, client: Client, account: Account, options: DurableOptions, watch: CommandWatcher) {
    const owner = accountOf(account.token);
    super(room, account, (lost, signal) => rejoin(lost, signal, client, account, owner, options), options);
    this.hear("status", (status: HoldUp | { state: "playing" }) => this.#hold(status.state === "playing" ? null : status));
    this.hear("relica.answer", this.#commands.hear);
    this.on("rejoin", () => {
      this.#commands.sendAgain(); // Before any listener can add one, which would then go twice.
      this.#hold(null);
    });
    this.#watch = watch;
    // The server closes a socket whose token it has ended, but not one whose token has only expired or been replaced.
    const stopFollowing = account.on("change", (user) => {
      if (!owner || user?.id === owner || this.status === "ended") return;
      const { why, message } = account.loss ?? {};
      void this.close();
      this.emit("end", why === "banned" ? new Failure(why, message, 403) : new Failure("unauthorized", "", 401));
    });
    this.on("status", (status) => {
      if (status !== "ended") return;
      stopFollowing();
      this.#commands.end();
    });
  }

  /**
   * Happens once, and after every earlier command, however often the connection is lost meanwhile.
   * It resolves once committed, and rejects with a `Failure` if refused.
   */
  command<Name extends keyof DurableCommands<G> & string>(
    name: Name,
    ...[payload]: Payload<DurableCommands<G>[Name]>
  ): Promise<ReplyOf<G, Name>> {
    return this.#watch(name, this.#commands.add(name, payload));
  }

  #hold(holdUp: HoldUp | null): void {
    if (holdUp !== this.holdUp) this.emit("holdUp", (this.holdUp = holdUp));
  }
}

/** By token if it can be, since joining would seat again a player who has left meanwhile. */
async function rejoin(
  lost: Room,
  signal: AbortSignal,
  client: Client,
  account: Account,
  owner: string | undefined,
  { options, beforeRejoin }: DurableOptions,
): Promise<Room> {
  await beforeRejoin?.();
  signal.throwIfAborted();
  try {
    return await client.reconnect(lost.reconnectionToken);
  } catch (error) {
    if (Failure.of(error).code !== TOKEN_REFUSED) throw error;
  }
  // The token has ended with its sign-in, which a newer one of the same account may have followed.
  if (owner && (await account.recall())?.id !== owner) throw new Failure("unauthorized", "", 401);
  return client.joinById(lost.roomId, options);
}
