/** Which moment of the match is drawn. It trails the simulation, and has no way to hold it up. */

import { type Frame, TICK_MS } from "./model";

/** Turns come every two ticks, so this leaves a tick and a half for jitter. */
const TRAIL_TICKS = 3.5;
const CATCH_UP_TICKS = 8;
const KEPT_FRAMES = 60;
const REST_MS = 500;

export interface Moment {
  before: Frame;
  after: Frame;
  /** From 0 at `before` to 1 at `after`. */
  blend: number;
  tick: number;
}

export class Playhead {
  private frames: Frame[] = [];
  private tick = 0;
  private stoppedMs = 0;
  private restMs = 0;

  constructor(private readonly speed = 1) {}

  /** A frame of a tick already held replaces it and all after it, as a repair requires. */
  push(frames: readonly Frame[]): void {
    if (!frames.length) return;
    const earlier = this.frames.filter((frame) => frame.tick < frames[0].tick);
    this.frames = [...earlier, ...frames].slice(-KEPT_FRAMES);
  }

  get atNewest(): boolean {
    return this.tick === this.frames.at(-1)?.tick;
  }

  /** Hold the picture. The time is made up afterwards, and no other stop comes until it has been. */
  hitStop(ms: number): void {
    if (this.restMs > 0) return;
    this.stoppedMs = ms;
    this.restMs = ms + REST_MS;
  }

  /** Move on, and return the moment to draw with the frames that were reached on the way. */
  advance(elapsedMs: number): { moment: Moment; reached: Frame[] } | undefined {
    const newest = this.frames.at(-1);
    if (!newest) return undefined;
    const movingMs = Math.max(0, elapsedMs - this.stoppedMs);
    this.stoppedMs = Math.max(0, this.stoppedMs - elapsedMs);
    this.restMs -= elapsedMs;

    const from = Math.max(this.tick, this.frames[0].tick);
    const surplus = (newest.tick - from) / this.speed - TRAIL_TICKS;
    const pace = this.speed * Math.max(0.5, 1 + surplus / CATCH_UP_TICKS);
    this.tick = Math.min(newest.tick, from + (pace * movingMs) / TICK_MS);

    const before = this.frames.findLast((frame) => frame.tick <= this.tick) ?? newest;
    const after = this.frames.find((frame) => frame.tick > this.tick) ?? newest;
    const blend = after === before ? 0 : (this.tick - before.tick) / (after.tick - before.tick);
    const reached = this.frames.filter((frame) => frame.tick > from && frame.tick <= this.tick);
    return { moment: { before, after, blend, tick: this.tick }, reached };
  }
}
