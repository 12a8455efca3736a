/** One battle as the page sees it, whether a server or this browser plays it. */

import { computed, signal } from "@preact/signals";
import type { GameEvent, Lobby, View } from "relica-client";

import { TICK_MS, type Moment, type Outcome, type Rules, type Slots } from "./model";
import { momentOf } from "./moments";
import { Playout } from "./playout";

const STALE_EVENT_MS = 1000;
const KEPT_EVENTS = 200;

export abstract class Session {
  readonly slots = signal<Slots>({});
  readonly lobby = signal<Lobby<Outcome> | undefined>(undefined);
  readonly you = signal(0);
  /** What is being waited for, if anything. */
  readonly waiting = signal("");
  /** Why the session cannot go on, if it cannot. */
  readonly failure = signal("");
  /** The moment on screen, refreshed often enough for the instruments. */
  readonly shown = signal<Moment | undefined>(undefined);
  readonly me = computed(() => this.lobby.value?.people.find(({ id }) => id === this.you.value));

  playout = new Playout();
  private events: GameEvent[] = [];

  constructor(readonly rules: Rules) {}

  abstract send(type: string, payload?: unknown): void;
  abstract close(): void;

  /** The slot whose ship answers this page's controls just now. */
  get commanded(): string | undefined {
    const me = this.me.value;
    return this.lobby.value?.phase === "playing" && me && !me.out ? (me.slot ?? undefined) : undefined;
  }

  captainOf(slot: string) {
    return this.lobby.value?.people.find((person) => person.slot === slot);
  }

  /** The moment to draw, and the events that have come due with it. */
  advance(nowMs: number): { moment: Moment; events: GameEvent[] } | undefined {
    const between = this.playout.advance(nowMs);
    if (!between) return undefined;
    const due = this.events.filter((event) => event[1] <= between.tick);
    this.events = this.events.slice(due.length);
    const freshFrom = between.tick - (STALE_EVENT_MS / TICK_MS) * this.playout.speed;
    const events = due.filter((event) => event[1] >= freshFrom);
    return { moment: momentOf(between, this.slots.value, this.rules), events };
  }

  protected takeView(view: View, tick: number): void {
    this.playout.add(view, tick, performance.now());
  }

  protected takeEvents(events: readonly GameEvent[]): void {
    this.events = [...this.events, ...events].slice(-KEPT_EVENTS);
  }
}
