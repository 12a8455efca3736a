import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { Commands } from "./commands.js";
import { Failure } from "./failure.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a late refusal is the truth, as no second copy is on its way to succeed", async () => {
  const send = vi.fn().mockRejectedValue(new Failure("unreachable"));
  const commands = new Commands(send);
  const bought = commands.add("buy", undefined);
  await vi.advanceTimersByTimeAsync(60_000);
  commands.hear({ key: send.mock.calls[0][0].key, refused: "insufficient" });

  await expect(bought).rejects.toMatchObject({ reason: "insufficient" });
  expect(send).toHaveBeenCalledTimes(1);
});

test("it is sent again under its key whenever the room says not now", async () => {
  const send = vi.fn().mockRejectedValueOnce(Failure.told(503, "later")).mockResolvedValue(undefined);
  const commands = new Commands(send);
  const bought = commands.add("buy", undefined);
  const [command] = send.mock.calls[0];
  await vi.advanceTimersByTimeAsync(60_000);
  commands.hear({ key: command.key, refused: "busy" });
  await vi.advanceTimersByTimeAsync(60_000);
  commands.hear({ key: command.key, result: 7 });

  expect(await bought).toBe(7);
  expect(send.mock.calls).toEqual([[command], [command], [command]]);
});

test("a payload that cannot be copied is refused like any other bad one", async () => {
  await expect(new Commands(vi.fn()).add("buy", () => {})).rejects.toMatchObject({ reason: "invalid_payload" });
});
