/** Plays frames back smoothly, a little behind the newest, however unevenly they arrive. */

import type { View } from "relica-client";

import { TICK_MS, clamp } from "./model";

export const DELAY_MS = 150;

const EASING_MS = 600;
const JUMP_MS = 500;
const KEPT_FRAMES = 20;
const METERED_PICTURES = 600;

/** `share` of the way from one frame's view to the next. */
export interface Between {
  tick: number;
  before: View;
  after: View;
  share: number;
}

export class Playout {
  private frames: { tick: number; view: View }[] = [];
  private arrivedAt = 0;
  private drawnAt = 0;
  private tick = 0;
  private repeats: boolean[] = [];

  /** `speed` is how many times faster than life the server plays. */
  constructor(readonly speed = 1) {}

  add(view: View, tick: number, nowMs: number): void {
    this.frames = [...this.frames.slice(-KEPT_FRAMES), { tick, view }];
    this.arrivedAt = nowMs;
  }

  /** Call it once for each picture. */
  advance(nowMs: number): Between | undefined {
    const [oldest, newest] = [this.frames[0], this.frames.at(-1)];
    if (!newest) return undefined;
    const [ticksPerMs, elapsedMs, last] = [this.speed / TICK_MS, nowMs - this.drawnAt, this.tick];
    const wanted = newest.tick + (nowMs - this.arrivedAt - DELAY_MS) * ticksPerMs;
    const steady = last + elapsedMs * ticksPerMs;
    // Jitter is eased out by playing a little faster or slower. Only a long gap is jumped.
    const easing = wanted - steady > JUMP_MS * ticksPerMs ? 1 : Math.min(1, elapsedMs / EASING_MS);
    this.tick = clamp(steady + (wanted - steady) * easing, Math.max(last, oldest.tick), newest.tick);
    this.drawnAt = nowMs;
    if (this.tick > oldest.tick) this.repeats = [...this.repeats.slice(1 - METERED_PICTURES), this.tick === last];

    const next = this.frames.findIndex((frame) => frame.tick >= this.tick);
    const [before, after] = [this.frames[Math.max(next - 1, 0)], this.frames[next]];
    const share = after.tick > before.tick ? (this.tick - before.tick) / (after.tick - before.tick) : 1;
    return { tick: this.tick, before: before.view, after: after.view, share };
  }

  /** Of the latest pictures, the share that showed the same moment as the one before. */
  get repeatedShare(): number {
    return this.repeats.filter(Boolean).length / Math.max(this.repeats.length, 1);
  }
}
