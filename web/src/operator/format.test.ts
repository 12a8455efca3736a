import { expect, test } from "vitest";

import { pretty, quantile } from "./format";

test("a quantile is placed within its bucket", () => {
  expect(quantile(0.5, [0, 10, 0], [1, 3])).toBe(2);
  expect(quantile(0.75, [5, 5, 0], [1, 3])).toBe(2);
});

test("a quantile past the last bound is that bound, and one of nothing is a gap", () => {
  expect(quantile(0.99, [1, 0, 9], [1, 3])).toBe(3);
  expect(quantile(0.5, [0, 0, 0], [1, 3])).toBeNull();
});

test("a laid-out state is the same JSON", () => {
  const heroes = Array.from({ length: 9 }, (_, n) => ({ name: `"hero"\n${n}`, bag: [n, null] }));
  const state = { heroes, empty: {}, none: [] };

  expect(pretty(state)).toContain('\n    {"name":');
  expect(JSON.parse(pretty(state))).toEqual(state);
});
