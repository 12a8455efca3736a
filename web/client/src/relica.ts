import { Client, type Room } from "@colyseus/sdk";

import { Account } from "./account.js";
import { withBackoff } from "./backoff.js";
import { type Connection, joinInTime } from "./connection.js";
import { DurableConnection, type DurableOptions } from "./durable.js";
import type { Game } from "./game.js";
import { enter, HostedConnection, type HostedOptions } from "./hosted.js";
import { Pending } from "./pending.js";
import { type Join, type JoinOptions, keepSeat, reclaim } from "./plain.js";
import { Requests } from "./requests.js";
import { vacantSeats } from "./seats.js";
import { Tabs } from "./tabs.js";

/** A Relica server, as one page sees it. Whatever goes wrong is thrown as a `Failure`. */
export class Relica {
  /** The Colyseus SDK's own. */
  readonly client: Client;
  readonly account: Account;
  readonly pending = new Pending();
  readonly tabs: Tabs;
  readonly #requests: Requests;

  /** By default the server is in the page's own folder, which keeps a proxy's path prefix. */
  constructor(url = new URL(".", location.href).href) {
    this.client = new Client(url, { fetchFn: this.pending.fetch });
    this.account = new Account(this.client, url);
    this.tabs = new Tabs(url);
    this.#requests = new Requests(this.client, this.account);
  }

  get<Reply = any>(path: string): Promise<Reply> {
    return this.#requests.get(path);
  }

  /** It carries an `Idempotency-Key`. If no answer comes, the same post has the same key next time. */
  post<Reply = any>(path: string, body: object = {}): Promise<Reply> {
    return this.tabs.tellAfter(path, this.#requests.change("post", path, body));
  }

  /** It has a key, as a post does. */
  delete<Reply = any>(path: string, body: object = {}): Promise<Reply> {
    return this.tabs.tellAfter(path, this.#requests.change("delete", path, body));
  }

  /** A seat in a durable room of this type, or the one that the player has already. */
  durable<G extends Game = Game>(name: string, options: DurableOptions = {}): Promise<DurableConnection<G>> {
    return this.#durable(() => this.client.joinOrCreate(name, options.options), options);
  }

  /** A seat in this very room, or a place to watch it from, as its `choose_player` says. */
  durableById<G extends Game = Game>(roomId: string, options: DurableOptions = {}): Promise<DurableConnection<G>> {
    return this.#durable(() => this.client.joinById(roomId, options.options), options);
  }

  /** Makes a hosted room, and enters it as its host. */
  async host<G extends Game = Game>(name: string, setup: object, options: HostedOptions = {}): Promise<HostedConnection<G>> {
    const created = await this.#join(() => this.client.create(name, setup));
    created.reconnection.enabled = false;
    return withBackoff(() => this.#enter(created.roomId, options, created));
  }

  /** Enters a hosted room. */
  enter<G extends Game = Game>(roomId: string, options: HostedOptions = {}): Promise<HostedConnection<G>> {
    return this.#enter(roomId, options);
  }

  /** Joins a plain or lockstep room, as in `relica.join((client) => client.joinOrCreate("chat"))`. */
  async join<G extends Game = Game>(join: Join, options: JoinOptions = {}): Promise<Connection<G>> {
    return keepSeat(await this.#join(() => join(this.client)), this.client, this.account, options);
  }

  /** Takes back a seat that this browser had from `join`, as before a reload, if there is one. */
  async resume<G extends Game = Game>(roomId: string, options: JoinOptions = {}): Promise<Connection<G> | undefined> {
    const room = await joinInTime(reclaim(this.client, await vacantSeats(roomId)));
    return room && keepSeat(room, this.client, this.account, options);
  }

  #join(join: () => Promise<Room>): Promise<Room> {
    return this.account.vouchFor(() => this.pending.watch(joinInTime(join())));
  }

  async #durable<G extends Game>(join: () => Promise<Room>, options: DurableOptions): Promise<DurableConnection<G>> {
    const room = await this.#join(join);
    this.tabs.tell("join");
    return new DurableConnection(room, this.client, this.account, options, (name, answer) =>
      this.tabs.tellAfter(name, this.pending.watch(answer)),
    );
  }

  async #enter<G extends Game>(roomId: string, options: HostedOptions, created?: Room): Promise<HostedConnection<G>> {
    const again = (first?: Room) => enter(this.client, this.#requests, roomId, options, first);
    return new HostedConnection(await this.pending.watch(joinInTime(again(created))), this.account, () => again(), options);
  }
}
