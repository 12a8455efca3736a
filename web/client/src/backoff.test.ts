import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { backoffMs, Failure, withBackoff } from ".";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("waits double from half a second up to ten, with 30% jitter either way", () => {
  const waits = [1, 2, 3, 4, 5, 6, 5000].map((failures) => backoffMs(failures, () => 0.5));
  expect(waits).toEqual([500, 1000, 2000, 4000, 8000, 10_000, 10_000]);
  expect(backoffMs(2, () => 0)).toBeCloseTo(700);
  expect(backoffMs(2, () => 1)).toBeCloseTo(1300);
});

test("it is tried at once, and then after each wait until it works", async () => {
  const down = new Failure("unreachable");
  const join = vi.fn().mockRejectedValueOnce(down).mockRejectedValueOnce(down).mockResolvedValue("room");
  const joined = withBackoff(join);
  await vi.advanceTimersByTimeAsync(349);
  expect(join).toHaveBeenCalledTimes(1);
  await vi.runAllTimersAsync();
  expect(await joined).toBe("room");
  expect(join).toHaveBeenCalledTimes(3);
});

test("a final refusal or an abort ends the attempts", async () => {
  const join = vi.fn().mockRejectedValue(new Failure("gone", "", 522));
  await expect(withBackoff(join)).rejects.toMatchObject({ reason: "gone" });
  await expect(withBackoff(join, { signal: AbortSignal.abort(new Error("left")) })).rejects.toThrow("left");
  expect(join).toHaveBeenCalledTimes(1);
});

test("a long wait is cut short when the network comes back", async () => {
  const window = new EventTarget();
  vi.stubGlobal("addEventListener", window.addEventListener.bind(window));
  const joined = withBackoff(async () => "room", { failures: 9 });
  window.dispatchEvent(new Event("online"));
  expect(await joined).toBe("room");
});
