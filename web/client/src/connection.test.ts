// What is hard to time against a real server. tests/web/test_client.py has the rest.

import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { Failure } from ".";
import { DurableConnection } from "./durable";
import { Emitter } from "./emitter";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = vi.advanceTimersByTimeAsync;

class FakeRoom {
  answersPings = true;
  reconnection = {};
  connection = { close: vi.fn() };
  request = vi.fn(async (_name: string, _command: any) => {});
  leave = vi.fn(async () => 4000);
  say!: (name: string, payload?: unknown) => void;
  complain!: (code: number, text: string) => void;
  hangUp!: (code: number) => void;
  ping = (answered: () => void) => this.answersPings && answered();
  onMessage = (_: string, listener: FakeRoom["say"]) => (this.say = listener);
  onError = (listener: FakeRoom["complain"]) => (this.complain = listener);
  onLeave = (listener: FakeRoom["hangUp"]) => (this.hangUp = listener);

  get commands() {
    return this.request.mock.calls.map(([, command]) => command);
  }
}

function connect() {
  const rooms = [new FakeRoom()];
  const reconnect = vi.fn(async () => rooms[rooms.push(new FakeRoom()) - 1]);
  const [client, account] = [{ reconnect } as never, new Emitter() as never];
  const connection = new DurableConnection(rooms[0] as never, client, account, {}, (_, answer) => answer);
  const ended = vi.fn();
  connection.on("end", ended);
  return { connection, rooms, reconnect, ended };
}

test("a quiet room is kept while it answers pings, and replaced 12 s after it stops", async () => {
  const { connection, rooms } = connect();
  await pass(600_000);
  rooms[0].answersPings = false;
  await pass(11_000);
  expect(connection.status).toBe("online");
  await pass(1_000);
  expect([connection.status, connection.send("late")]).toEqual(["lost", false]);
  expect(rooms[0].connection.close).toHaveBeenCalledOnce();
  await pass(1_000);
  expect([connection.status, connection.room]).toEqual(["online", rooms[1]]);
  await connection.close();
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  [1006, undefined, "lost", undefined],
  [4010, undefined, "restarting", undefined],
  [4002, [429, "slow down"], "lost", undefined],
  [4002, [525, "no_ticket: none came"], "lost", undefined],
  [4002, [525, "replaced: you are elsewhere"], "ended", "replaced"],
  [4002, undefined, "ended", "closed"],
  [4321, undefined, "ended", "closed"],
  [4000, [526, "an earlier fault"], "ended", undefined],
])("after close %i with the error %j it is %s", (code, error, status, reason) => {
  const { connection, rooms, ended } = connect();
  if (error) rooms[0].complain(...(error as [number, string]));
  rooms[0].hangUp(code);
  expect(connection.status).toBe(status);
  expect(ended.mock.calls.map(([failure]) => failure?.reason)).toEqual(status === "ended" ? [reason] : []);
});

test("a link that drops each socket at once is tried less and less often", async () => {
  const { connection, rooms } = connect();
  connection.on("status", (status) => status === "online" && rooms.at(-1)!.hangUp(1006));
  rooms[0].hangUp(1006);
  await pass(60_000);
  expect(rooms.length).toBeGreaterThan(6);
  expect(rooms.length).toBeLessThan(15);
});

test("an attempt that hangs is followed by another, and is left if it succeeds too late", async () => {
  const { connection, rooms, reconnect } = connect();
  const late = new FakeRoom();
  reconnect.mockReturnValueOnce(new Promise((resolve) => setTimeout(resolve, 60_000, late)));
  rooms[0].hangUp(1006);
  await pass(25_000);
  expect(connection.status).toBe("online");
  await pass(60_000);
  expect([connection.room, late.leave.mock.calls.length]).toEqual([rooms[1], 1]);
});

test("closing stops the attempts, and rejects the commands that wait", async () => {
  const { connection, rooms, reconnect, ended } = connect();
  reconnect.mockRejectedValue(new Failure("unreachable"));
  rooms[0].hangUp(1006);
  const waiting = expect(connection.command("buy")).rejects.toMatchObject({ reason: "ended" });
  await pass(1_000);
  await connection.close();
  await Promise.all([waiting, pass(60_000)]);
  expect([reconnect.mock.calls.length, ended.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0, 0]);
});

test("a command keeps its key and its place through a busy room, silence and a new socket", async () => {
  const { connection, rooms } = connect();
  const [first, second] = [connection.command("buy", 1), connection.command("sell", 2)];
  const [{ key }] = rooms[0].commands;
  rooms[0].say("relica.answer", { key, refused: "busy", message: "try again" });
  await pass(1_000 + 10_000);
  rooms[0].hangUp(1006);
  await pass(1_000);
  expect([...rooms[0].commands, ...rooms[1].commands]).toEqual(Array(3).fill({ name: "buy", payload: 1, key }));

  for (const _ of "twice") rooms[1].say("relica.answer", { key, result: "a pick" });
  expect(await first).toBe("a pick");
  rooms[1].say("relica.answer", { key: rooms[1].commands[1].key, refused: "not_held", message: "you have none" });
  await expect(second).rejects.toMatchObject({ reason: "not_held", message: "You have none." });
});
