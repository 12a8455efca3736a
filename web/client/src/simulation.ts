import type { Room } from "@colyseus/sdk";

import type { Account } from "./account.js";
import { Connection, type ConnectionEvents, type Rejoin } from "./connection.js";
import type { Emitter } from "./emitter.js";
import { FleetingFilter } from "./fleeting.js";
import { applyFrame, type Frame, type View } from "./frames.js";
import type { EventOf, Game, RowsOf } from "./game.js";

export interface WatchOptions {
  /** The kinds of event that only animate. They are dropped while nobody would see them. */
  fleeting?: Iterable<string>;
}

export interface SimulationEvents<G> extends ConnectionEvents {
  view: [view: View<RowsOf<G>>, tick: number];
  /** They come just before the view that they led to. */
  events: [events: readonly EventOf<G>[]];
}

type OfKind<Event, Kind> = Event extends [infer Own, ...unknown[]] ? (Kind extends Own ? Event : never) : never;

/** A connection to a room that plays a simulation on the server. */
export class SimulationConnection<
  G extends Game = Game,
  Events extends SimulationEvents<G> & { [Name in keyof Events]: unknown[] } = SimulationEvents<G>,
> extends Connection<G, Events> {
  /** As of the latest frame. A view is never changed, and shares unchanged rows with the next. */
  view = new Map() as View<RowsOf<G>>;
  tick = 0;
  readonly fleeting: FleetingFilter;
  readonly #simulation: Emitter<SimulationEvents<G>> = this as Emitter<any>;

  constructor(room: Room, account: Account, rejoin: Rejoin, { fleeting }: WatchOptions) {
    super(room, account, rejoin);
    this.fleeting = new FleetingFilter(fleeting ?? []);
    this.hear("frame", (frame: Frame) => {
      this.view = applyFrame(this.view, frame);
      this.tick = frame[0];
      this.#simulation.emit("view", this.view, this.tick);
    });
    this.hear("events", (all: EventOf<G>[]) => {
      const events = this.fleeting.keep(all);
      if (events.length) this.#simulation.emit("events", events);
    });
  }

  /** Listens for the simulation's events of one kind. Returns a function that stops. */
  onEvent<Kind extends EventOf<G>[0]>(kind: Kind, listener: (event: OfKind<EventOf<G>, Kind>) => unknown): () => void {
    return this.#simulation.on("events", (events) => {
      for (const event of events) if (event[0] === kind) listener(event as OfKind<EventOf<G>, Kind>);
    });
  }
}
