import { signal } from "@preact/signals";
import { FleetingFilter, type View } from "relica-client";
import { TICK_MS } from "./catalog";
import { journalLines, type Line } from "./journal";
import { FLEETING, type HuntEvent, readWorld, type World } from "./world";

const JOURNAL_LINES = 60;

export const fleeting = new FleetingFilter(FLEETING);

/** What the page knows of one room, whether it runs on the server or in the worker. */
export abstract class Feed {
  readonly world = signal<World | null>(null);
  readonly journal = signal<Line[]>([]);
  /** The latest batch, less the fleeting events that nobody would see. */
  readonly events = signal<readonly HuntEvent[]>([]);
  #tick = 0;
  #heardAt = 0;

  abstract close(): void;

  /** For countdowns only: a quiet room sends no frames, so the time since the last one is added. */
  get tick(): number {
    return this.#tick + (performance.now() - this.#heardAt) / TICK_MS;
  }

  protected hearView(view: View, tick: number): void {
    [this.#tick, this.#heardAt] = [tick, performance.now()];
    this.world.value = readWorld(view);
  }

  protected hearEvents(batch: readonly HuntEvent[]): void {
    const events = fleeting.keep(batch);
    if (!events.length || !this.world.value) return;
    const lines = journalLines(events, this.world.value).reverse();
    if (lines.length)
      this.journal.value = [...lines, ...this.journal.value].slice(0, JOURNAL_LINES);
    this.events.value = events;
  }
}
