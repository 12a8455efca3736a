import { ServerError } from "@colyseus/sdk";
import { expect, test, vi } from "vitest";

import { fail } from "./failure.js";
import { Requests } from "./requests.js";

function shop() {
  const post = vi.fn().mockRejectedValue(new TypeError("the link broke"));
  const requests = new Requests({ http: { post } } as any, { vouchFor: (call: () => Promise<unknown>) => call().catch(fail) } as any);
  const buy = (body = {}) => requests.change("post", "/buy", body).catch(() => {});
  const keys = () => post.mock.calls.map(([, { headers }]) => headers["Idempotency-Key"]);
  return { post, buy, keys };
}

test("two like posts that are both in doubt are tried again under their two keys", async () => {
  const { buy, keys } = shop();
  await Promise.all([buy(), buy()]);
  await Promise.all([buy(), buy()]);

  expect(new Set(keys()).size).toBe(2);
});

test("being signed out does not settle a post that was in doubt", async () => {
  const { post, buy, keys } = shop();
  await buy();
  post.mockRejectedValueOnce(new ServerError(401, "unauthorized"));
  await buy();
  await buy();

  expect(new Set(keys()).size).toBe(1);
});

test("a large body goes without keepalive, under which browsers refuse 64 KiB", async () => {
  const { post, buy } = shop();
  await buy();
  await buy({ map: "x".repeat(70_000) });

  expect(post.mock.calls.map(([, { keepalive }]) => keepalive)).toEqual([true, false]);
});
