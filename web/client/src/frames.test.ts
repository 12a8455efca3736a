import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { applyFrame, FleetingFilter, type GameEvent, named } from ".";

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

  test("a visible page with no render loop gets every event", () => {
    vi.stubGlobal("document", { hidden: false });
    expect(new FleetingFilter(["swing"]).keep([swing, kill])).toEqual([swing, kill]);
  });
});
