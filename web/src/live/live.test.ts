import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { applyFrame, backoffMs, FleetingFilter, type GameEvent, named, withBackoff } from ".";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

describe("frames", () => {
  const first = applyFrame(new Map(), [
    1,
    true,
    [
      [0, 0b111, 10, "Ada", null],
      ["w", 1, 5],
    ],
    [],
  ]);

  test("a row changes only the fields in its mask, and the old view is untouched", () => {
    const next = applyFrame(first, [2, false, [[0, 0b101, 7, true]], []]);
    expect(next.get(0)).toEqual([7, "Ada", true]);
    expect(next.get("w")).toBe(first.get("w"));
    expect(first.get(0)).toEqual([10, "Ada", null]);
  });

  test("removed rows go, and a keyframe forgets whatever it does not name", () => {
    expect([...applyFrame(first, [2, false, [], [0]]).keys()]).toEqual(["w"]);
    expect([...applyFrame(first, [2, true, [[3, 1, 9]], []])]).toEqual([[3, [9]]]);
  });

  test("all 31 fields of a row are read", () => {
    const values = Array.from({ length: 31 }, (_, bit) => bit);
    const view = applyFrame(new Map(), [1, true, [[0, 2 ** 31 - 1, ...values]], []]);
    expect(view.get(0)).toEqual(values);
    expect(applyFrame(view, [2, false, [[0, 2 ** 30, -1]], []]).get(0)?.[30]).toBe(-1);
  });

  test("a change to a row never sent is an error, not a row with holes", () => {
    expect(() => applyFrame(new Map(), [2, false, [[0, 0b10, 1]], []])).toThrow(/keyframe/);
  });

  test("fields get their names, and fields appended by a newer server are ignored", () => {
    expect(named(["hp", "name"], [10, "Ada", 3])).toEqual({ hp: 10, name: "Ada" });
  });
});

describe("backoff", () => {
  test("waits double from half a second up to ten, with 30% jitter either way", () => {
    const waits = [1, 2, 3, 4, 5, 6, 5000].map((attempt) => backoffMs(attempt, () => 0.5));
    expect(waits).toEqual([500, 1000, 2000, 4000, 8000, 10_000, 10_000]);
    expect(backoffMs(2, () => 0)).toBeCloseTo(700);
    expect(backoffMs(2, () => 1)).toBeCloseTo(1300);
  });

  test("joining is tried until it works", async () => {
    const down = new Error("down");
    const join = vi.fn().mockRejectedValueOnce(down).mockRejectedValueOnce(down);
    const joined = withBackoff(join.mockResolvedValue("room"));
    await vi.advanceTimersByTimeAsync(349);
    expect(join).not.toHaveBeenCalled();
    await vi.runAllTimersAsync();
    expect(await joined).toBe("room");
    expect(join).toHaveBeenCalledTimes(3);
  });

  test("a final refusal or an abort ends the attempts", async () => {
    const join = vi.fn().mockRejectedValue(new Error("no such room"));
    const refused = withBackoff(join, { isFinal: () => true });
    const aborted = withBackoff(join, { signal: AbortSignal.abort(new Error("left")) });
    await Promise.all([
      expect(refused).rejects.toThrow("no such room"),
      expect(aborted).rejects.toThrow("left"),
      vi.runAllTimersAsync(),
    ]);
    expect(join).toHaveBeenCalledTimes(1);
  });
});

describe("the fleeting rule", () => {
  const swing: GameEvent = ["swing", 1, 1];
  const kill: GameEvent = ["kill", 1, 2];

  test.each([
    ["a drawing scene gets every event", false, 30, [swing, kill]],
    ["a hidden tab gets only lasting events", true, 30, [kill]],
    ["a stalled scene gets only lasting events", false, 600, [kill]],
  ])("%s", (_, hidden, sinceDrawnMs, expected) => {
    vi.stubGlobal("document", { hidden });
    const filter = new FleetingFilter(["swing"]);
    filter.drew();
    vi.advanceTimersByTime(sinceDrawnMs);
    expect(filter.keep([swing, kill])).toEqual(expected);
  });
});
