import { afterEach, expect, test, vi } from "vitest";

import { playAlone } from "./alone";
import { type Audience, type Frame, TICK_MS } from "./model";
import { Playhead } from "./playhead";

const frame = (tick: number): Frame => Object.freeze({ tick, rows: {}, events: [] });

/** Turns of two ticks, drawn at 100 frames a second. Returns the tick drawn in each. */
function watch(ms: number, each: (playhead: Playhead, nowMs: number) => void = () => {}): number[] {
  const playhead = new Playhead();
  const drawn = [];
  for (let nowMs = 0; nowMs < ms; nowMs += 10) {
    if (nowMs % 100 === 0) playhead.push([frame(nowMs / TICK_MS), frame(nowMs / TICK_MS + 1)]);
    each(playhead, nowMs);
    drawn.push(playhead.advance(10)!.moment.tick);
  }
  return drawn;
}

afterEach(() => vi.useRealTimers());

test("every picture is a new moment between two ticks", () => {
  const drawn = watch(3000).slice(100);
  for (const [n, tick] of drawn.slice(1).entries()) expect(tick - drawn[n]).toBeCloseTo(0.2, 1);
});

test("the picture never passes the newest tick", () => {
  const playhead = new Playhead();
  playhead.push([frame(4), frame(5)]);
  expect(playhead.advance(10_000)!.moment).toMatchObject({ tick: 5, blend: 0 });
});

test("a hit-stop holds the picture, which then makes up the time", () => {
  const stopped = watch(5000, (playhead, nowMs) => nowMs === 2000 && playhead.hitStop(120));
  expect(stopped[211]).toBe(stopped[199]);
  expect(stopped.at(-1)).toBeCloseTo(watch(5000).at(-1)!, 1);
});

test("hit-stops without pause leave the picture less than a quarter of a second further behind", () => {
  const stopped = watch(60_000, (playhead) => playhead.hitStop(120));
  expect(watch(60_000).at(-1)! - stopped.at(-1)!).toBeLessThan(5);
});

test("a repair replaces the frames that it covers", () => {
  const playhead = new Playhead();
  const repaired = frame(2);
  playhead.push([frame(1), frame(2), frame(3)]);
  playhead.push([repaired]);
  expect(playhead.advance(10_000)!.moment.before).toBe(repaired);
});

test("a match plays 20 ticks a second while its picture is stopped", async () => {
  vi.useFakeTimers();
  const playhead = new Playhead();
  let tick = 0;
  const call = async (target: string, _orders?: unknown, ticks?: unknown): Promise<any> =>
    target.endsWith("start") ? [frame(0)] : { frames: Array.from({ length: Number(ticks) }, () => frame(++tick)) };
  const audience = { seated() {}, played: (frames: Frame[]) => playhead.push(frames) } as unknown as Audience;
  await playAlone({ call }, audience, () => false);

  playhead.hitStop(Infinity);
  await vi.advanceTimersByTimeAsync(2000);

  expect(playhead.advance(2000)!.moment.tick).toBe(0);
  expect(tick).toBe(40);
});
