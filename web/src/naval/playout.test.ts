import { expect, test } from "vitest";

import { DELAY_MS, Playout } from "./playout";

/** Ten seconds at 60 pictures a second of a row that counts ticks. Frame n is `late(n)` ms late. */
function watch(late: (frame: number) => number) {
  const playout = new Playout();
  const pictures = [];
  let sent = 0;
  for (let now = 0; now < 10_000; now += 1000 / 60) {
    for (; sent * 100 + late(sent) <= now; sent++) {
      playout.add(new Map([[0, [2 * sent]]]), 2 * sent, sent * 100 + late(sent));
    }
    const between = playout.advance(now);
    if (!between) continue;
    const [before, after] = [between.before, between.after].map((view) => view.get(0)![0] as number);
    pictures.push({ now, tick: between.tick, drawn: before + (after - before) * between.share });
  }
  return { playout, pictures };
}

test("it draws 0.15 s behind, between the two frames around that moment", () => {
  const { playout, pictures } = watch(() => 0);
  for (const { now, tick, drawn } of pictures.slice(300)) {
    expect(now - tick * 50).toBeCloseTo(DELAY_MS, 0);
    expect(drawn).toBeCloseTo(tick);
  }
  expect(playout.repeatedShare).toBe(0);
});

test("jitter of 60 ms repeats no picture", () => {
  expect(watch((frame) => (frame * 37) % 61).playout.repeatedShare).toBe(0);
});

test("a stall is counted as repeats, never runs backwards, and is caught up", () => {
  const { playout, pictures } = watch((frame) => (frame >= 30 && frame < 40 ? (40 - frame) * 100 : 0));
  expect(playout.repeatedShare).toBeGreaterThan(0.07);
  expect(playout.repeatedShare).toBeLessThan(0.12);
  expect(pictures.map(({ tick }) => tick)).toEqual(pictures.map(({ tick }) => tick).sort((a, b) => a - b));
  expect(pictures.at(-1)!.now - pictures.at(-1)!.tick * 50).toBeCloseTo(DELAY_MS, 0);
});
