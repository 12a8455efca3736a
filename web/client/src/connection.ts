import { CloseCode, type Room } from "@colyseus/sdk";

import type { Account } from "./account.js";
import { withBackoff, within } from "./backoff.js";
import { Emitter } from "./emitter.js";
import { Failure } from "./failure.js";
import type { Game, IncomingOf, OutgoingOf, Payload, ReplyOf } from "./game.js";

const JOIN_MS = 20_000;
const PING_MS = 3_000;
const MOST_UNANSWERED = 3;
/** A socket that ends sooner counts as a failed attempt, or a flapping link would never back off. */
const STEADY_MS = 5_000;
const GOODBYE_MS = 2_000;
const RESTARTS: number[] = [CloseCode.MAY_TRY_RECONNECT, CloseCode.SERVER_SHUTDOWN];
const DROPS: number[] = [CloseCode.GOING_AWAY, CloseCode.NO_STATUS_RECEIVED, CloseCode.ABNORMAL_CLOSURE];
const GOODBYES: number[] = [CloseCode.CONSENTED, CloseCode.NORMAL_CLOSURE];

/** While it is `restarting` or `lost`, the connection is trying to come back. */
export type Status = "online" | "restarting" | "lost" | "ended";

/** One attempt to come back. The signal says that it is no longer wanted. */
export type Rejoin = (lost: Room, signal: AbortSignal) => Promise<Room>;

export interface ConnectionEvents {
  status: [status: Status];
  /** A new socket has taken the place of a lost one. */
  rejoin: [room: Room];
  /** The room has refused a message, or met a fault. */
  error: [failure: Failure];
  /** It is over, and not through `close()`. There is no failure if the room ended it in peace. */
  end: [failure: Failure | undefined];
}

/** A place in a room, which outlives its sockets. */
export class Connection<
  G extends Game = Game,
  Events extends ConnectionEvents & { [Name in keyof Events]: unknown[] } = ConnectionEvents,
> extends Emitter<Events> {
  status: Status = "online";
  /** The SDK's room. Each new socket has a new one. */
  room: Room;
  readonly #account: Account;
  readonly #rejoin: Rejoin;
  readonly #messages = new Emitter<Record<string, [payload: any]>>();
  /** Stops the pings while online, and otherwise the attempts to come back. */
  #stop = () => {};
  #failures = 0;

  constructor(room: Room, account: Account, rejoin: Rejoin) {
    super();
    [this.room, this.#account, this.#rejoin] = [room, account, rejoin];
    this.#listen(room);
  }

  get roomId(): string {
    return this.room.roomId;
  }

  /** Listens on this socket and every later one. Returns a function that stops. */
  onMessage<Name extends keyof IncomingOf<G> & string>(
    name: Name,
    listener: (payload: IncomingOf<G>[Name]) => unknown,
  ): () => void {
    return this.hear(name, listener);
  }

  /** Sends it now or never, since a late order does harm. False if there is no socket. */
  send<Name extends keyof OutgoingOf<G> & string>(name: Name, ...[payload]: Payload<OutgoingOf<G>[Name]>): boolean {
    if (this.status === "online") this.room.send(name as string, payload);
    return this.status === "online";
  }

  /** Resolves to what the handler returns. It is not sent again: a lost socket rejects it. */
  request<Name extends keyof OutgoingOf<G> & string>(
    name: Name,
    ...[payload]: Payload<OutgoingOf<G>[Name]>
  ): Promise<ReplyOf<G, Name>> {
    return this.ask(name, payload);
  }

  /** Leaves the room, or stops trying to come back. A durable room's player plays on. */
  async close(): Promise<void> {
    const { room, status } = this;
    this.#become("ended");
    if (status === "online") await within(GOODBYE_MS, room.leave()).catch(() => room.connection.close());
  }

  protected async ask(name: string, payload: unknown): Promise<any> {
    if (this.status !== "online") throw new Failure("unreachable");
    return this.room.request(name, payload).catch((cause) => Promise.reject(Failure.ofRequest(cause)));
  }

  protected hear<Payload>(name: string, listener: (payload: Payload) => unknown): () => void {
    return this.#messages.on(name, listener);
  }

  /** This object, with only the events that every connection has. */
  protected get common(): Emitter<ConnectionEvents> {
    return this as Emitter<any>;
  }

  #listen(room: Room): void {
    const [{ token }, since] = [this.#account, performance.now()];
    const isCurrent = () => room === this.room && this.status === "online";
    // A room says why it closes a socket just before it does.
    let lastWords: Failure | undefined;
    // Pings are counted rather than seconds, because a hidden tab's timers run late.
    let unanswered = 0;
    const hearFromRoom = () => ([lastWords, unanswered] = [undefined, 0]);
    const pings = setInterval(() => {
      if (unanswered++ < MOST_UNANSWERED) return room.ping(hearFromRoom);
      this.#comeBack("lost");
      room.connection.close(CloseCode.MAY_TRY_RECONNECT); // For no other code is it at once.
    }, PING_MS);
    this.#stop = () => {
      clearInterval(pings);
      this.#failures = performance.now() - since < STEADY_MS ? this.#failures + 1 : 1;
    };

    room.reconnection.enabled = false;
    room.onMessage("*", (name, payload) => {
      hearFromRoom();
      if (isCurrent()) this.#messages.emit(`${name}`, payload);
    });
    room.onError((code, text) => {
      if (!(isCurrent() && code && text)) return;
      lastWords = Failure.told(code, text);
      if (lastWords.code !== 401 && lastWords.reason !== "banned") this.common.emit("error", lastWords);
    });
    room.onLeave((code, reason) => {
      if (!isCurrent()) return;
      const cause = code === CloseCode.WITH_ERROR ? lastWords : undefined;
      // The SDK gives a restart's code when the browser goes offline, too.
      if (RESTARTS.includes(code)) this.#comeBack(globalThis.navigator?.onLine === false ? "lost" : "restarting");
      else if (DROPS.includes(code) || (cause && !cause.isFinal)) this.#comeBack("lost");
      else if (cause?.code === 401) this.#comeBack("lost", () => this.#outlive(token, cause));
      else if (GOODBYES.includes(code)) this.#end(undefined);
      else this.#end(cause ?? new Failure("closed", reason || "the game has closed the connection", code));
    });
  }

  async #outlive(token: string | undefined, refusal: Failure): Promise<void> {
    if (!(await this.#account.outlives(token))) throw refusal;
  }

  #comeBack(status: Status, first = async () => {}): void {
    this.#become(status);
    if (this.status === "ended") return; // A listener has closed it.
    const attempts = new AbortController();
    const { signal } = attempts;
    this.#stop = () => attempts.abort();
    // An attempt that is given up on may still succeed, and it then has the only good token.
    const attempt = () => within(JOIN_MS, this.#rejoin(this.room, signal).then((room) => this.#take(room)));
    first()
      .then(() => withBackoff(attempt, { signal, failures: this.#failures }))
      .catch((failure) => signal.aborted || this.#end(failure));
  }

  #take(room: Room): void {
    if (this.status === "online" || this.status === "ended") return discard(room);
    this.#stop();
    this.room = room;
    this.#listen(room);
    this.status = "online";
    this.common.emit("rejoin", room);
    this.common.emit("status", this.status);
  }

  #end(failure: Failure | undefined): void {
    this.#become("ended");
    this.common.emit("end", failure);
    if (failure?.isSignedOut) this.#account.recall().catch(() => {}); // The account then tells the page.
  }

  #become(status: Status): void {
    if (this.status === "ended") return;
    this.#stop();
    this.status = status;
    this.common.emit("status", status);
  }
}

/** The room that `joining` gives. One that comes too late is left again. */
export function joinInTime<Joined extends Room | undefined>(joining: Promise<Joined>): Promise<Joined> {
  return within(JOIN_MS, joining).catch((error) => {
    joining.then((room) => room && discard(room), () => {});
    throw Failure.of(error);
  });
}

function discard(room: Room): void {
  room.reconnection.enabled = false;
  room.onMessage("*", () => {}); // The SDK warns of each message that nobody hears.
  void room.leave();
}
