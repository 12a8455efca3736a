import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { Relica } from ".";

const pass = vi.advanceTimersByTimeAsync;
let keys: (string | null)[];

/** "/hang" never answers, and "/stall" stops after its headers. */
vi.stubGlobal("fetch", async (url: string, { signal, headers }: RequestInit) => {
  keys.push(new Headers(headers).get("idempotency-key"));
  const onAbort = (fail: (reason: unknown) => void) => signal!.addEventListener("abort", () => fail(signal!.reason));
  if (url.endsWith("/hang")) await new Promise((_, reject) => onAbort(reject));
  if (url.endsWith("/stall")) return new Response(new ReadableStream({ start: (body) => onAbort((why) => body.error(why)) }));
  return Response.json("done");
});

beforeEach(() => void ([keys] = [[], vi.useFakeTimers()]));
afterEach(() => void vi.useRealTimers());

test.each(["/hang", "/stall"])("%s shows as slow, can be given up, and keeps its key", async (path) => {
  const relica = new Relica("http://127.0.0.1");
  const { pending } = relica;
  const signs: boolean[] = [];
  pending.on("change", () => signs.push(pending.isSlow && pending.canCancel));
  const reasonOf = () => relica.post(path).catch(({ reason }) => reason);

  const first = reasonOf();
  await pass(1_900);
  expect(signs).toEqual([]);
  await pass(200);
  pending.cancel();
  expect([await first, signs]).toEqual(["cancelled", [true, false]]);

  const second = reasonOf();
  await pass(15_000);
  expect([await second, keys, vi.getTimerCount()]).toEqual(["unreachable", [keys[0], keys[0]], 0]);
});

test("an action that hangs is not begun twice, and holds up no other", async () => {
  const relica = new Relica("http://127.0.0.1");
  const act = (path: string) => relica.pending.once(path, () => relica.post(path)).catch(({ reason }) => reason);
  const hung = [act("/hang"), act("/hang")];
  expect([await act("/sell"), await act("/sell"), relica.pending.has("/hang")]).toEqual(["done", "done", true]);
  await pass(15_000);
  expect([await Promise.all(hung), keys.length, relica.pending.has("/hang")]).toEqual([["unreachable", "unreachable"], 3, false]);
});

test("a post that repeats a slow one is not sent", async () => {
  const relica = new Relica("http://127.0.0.1");
  const buy = () => relica.post("/hang").catch(({ reason }) => reason);
  const first = buy();
  await pass(2_000);
  const again = buy();
  await pass(13_000);
  expect([await first, await again, keys.length]).toEqual(["unreachable", "unreachable", 1]);
});
