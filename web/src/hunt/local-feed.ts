import { signal } from "@preact/signals";
import { applyFrame, type Frame, type View } from "relica-client";
import { engine } from "../engine";
import { TICK_MS } from "./catalog";
import { Feed } from "./feed";
import type { HuntEvent } from "./world";

const MODULE = "relica.games.hunt.browser";
const STEP_MS = 100;
/** After a longer sleep the room goes on from where it was, since nobody is owed its loot. */
const LONGEST_STEP_MS = 2_000;

type Played = { events: HuntEvent[]; frame: Frame };

/** A room on the reference engine, in this browser's worker. */
export class LocalFeed extends Feed {
  readonly speed = signal(1);
  #open = true;

  constructor(readonly zone: string) {
    super();
  }

  /** Plays until closed. */
  async run(): Promise<void> {
    const seed = Math.floor(Math.random() * 2 ** 31);
    let played = await engine.call<Played>(
      `${MODULE}:open_room`,
      "served-content",
      this.zone,
      seed,
      Date.now(),
    );
    let [playedAt, owedTicks] = [performance.now(), 0];
    let view: View = new Map();
    while (this.#open) {
      this.hearEvents(played.events);
      const [tick, , rows, removedIds] = played.frame;
      if (rows.length || removedIds.length) this.hearView((view = applyFrame(view, played.frame)), tick);
      await new Promise((resolve) => setTimeout(resolve, STEP_MS));
      const elapsedMs = performance.now() - playedAt;
      playedAt += elapsedMs;
      owedTicks += (Math.min(elapsedMs, LONGEST_STEP_MS) * this.speed.value) / TICK_MS;
      if (this.#open)
        played = await engine.call<Played>(`${MODULE}:advance`, Math.floor(owedTicks));
      owedTicks %= 1;
    }
  }

  close(): void {
    this.#open = false;
  }
}
