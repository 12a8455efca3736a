import { afterEach, expect, test, vi } from "vitest";

import { ignoreDoubleClicks, oncePerClick } from ".";

afterEach(() => void vi.useRealTimers());

/** Whether each press gets through. One is `[the browser's count, when, where, its data-repeats control]`. */
function heard(pointerType: string, presses: [detail: number, ms: number, x?: number, repeater?: string][]) {
  const page = new EventTarget();
  ignoreDoubleClicks(page);
  return presses.map(([detail, ms, clientX = 0, repeater]) => {
    Object.assign(page, { closest: () => repeater });
    if (detail) page.dispatchEvent(Object.assign(new Event("pointerdown"), { pointerType }));
    const click = Object.assign(new Event("click", { cancelable: true }), { detail, clientX, clientY: 0 });
    return page.dispatchEvent(Object.defineProperty(click, "timeStamp", { value: ms }));
  });
}

test("only the first of a run of clicks counts, and every press of a key", () => {
  expect(heard("mouse", [[1, 0], [2, 100], [3, 200], [0, 210], [1, 220]])).toEqual([true, false, false, true, true]);
});

test("a phone that counts no taps has them told apart by time and place", () => {
  expect(heard("touch", [[1, 0], [1, 200, 5], [1, 250, 100], [1, 700, 100]])).toEqual([true, false, true, true]);
});

test("a control may repeat, but not one that has just moved under the pointer", () => {
  expect(heard("mouse", [[1, 0, 0, "next"], [2, 100, 0, "next"], [3, 200, 0, "more"]])).toEqual([true, true, false]);
});

test("a double-click acts once, however quick or slow the action", async () => {
  vi.useFakeTimers();
  const action = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 100)));
  const click = oncePerClick(action);
  for (const [detail, thenMs] of [[1, 200], [2, 900], [1, 50], [1, 100], [0, 0]]) {
    void click({ detail });
    await vi.advanceTimersByTimeAsync(thenMs);
  }
  expect(action).toHaveBeenCalledTimes(3);
});
