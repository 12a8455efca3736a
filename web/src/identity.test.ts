import { afterEach, beforeEach, expect, test, vi } from "vitest";

const KEY = "colyseus-auth-token";
let guests: number;
let ended: string[];

/** A token is its account's name. The server has disowned "lost", and is down for "unlucky". */
async function answer(url: string, { headers }: RequestInit): Promise<Response> {
  const shown = new Headers(headers).get("authorization")?.replace("Bearer ", "");
  if (url.endsWith("/logout")) return Response.json(Boolean(ended.push(shown!)));
  if (shown === "lost") return Response.json({}, { status: 401 });
  if (shown === "unlucky") return Response.json({}, { status: 503 });
  const name = url.endsWith("/userdata") || shown ? shown! : `guest${++guests}`;
  const user = { name, anonymous: name.startsWith("guest") };
  return Response.json(url.endsWith("/userdata") ? { user } : { user, token: name });
}

// The SDK keeps the first storage that it sees, so every test shares one.
vi.stubGlobal("window", globalThis);
const stored: Record<string, string> = Object.create({
  getItem: (key: string) => stored[key],
  setItem: (key: string, value: string) => (stored[key] = value),
  removeItem: (key: string) => delete stored[key],
});
vi.stubGlobal("localStorage", stored);
vi.stubGlobal("location", new URL("http://127.0.0.1/"));
vi.stubGlobal("fetch", answer);

beforeEach(() => void ([guests, ended] = [0, []]));
afterEach(() => void delete stored[KEY]);

function openTab() {
  vi.resetModules();
  return import("./identity");
}

test("two tabs that become a guest at once become the same one", async () => {
  const tabs = [await openTab(), await openTab()];
  const users = await Promise.all(tabs.map((tab) => tab.recallOrBecomeGuest()));
  expect(users.map(({ name }) => name)).toEqual([stored[KEY], stored[KEY]]);
});

test("an earlier tab registers the guest that a later one made", async () => {
  const earlier = await openTab();
  await (await openTab()).recallOrBecomeGuest();
  expect((await earlier.register("ada@example.com", "weather")).name).toBe("guest1");
});

test("signing out in a stale tab spares a newer guest, and no registered account", async () => {
  for (const [newer, left] of [["guest7", "guest7"], ["bo", undefined]]) {
    stored[KEY] = "ada";
    const stale = await openTab();
    stored[KEY] = newer!;
    await stale.signOut();
    expect(stored[KEY]).toBe(left);
  }
  expect(ended).toEqual(["ada", "ada", "bo"]);
});

test("a disowned token gives way to a newer one, and a failed request costs nothing", async () => {
  stored[KEY] = "lost";
  const stale = await openTab();
  stored[KEY] = "guest7";
  expect((await stale.recallOrBecomeGuest()).name).toBe("guest7");

  stored[KEY] = "unlucky";
  await expect((await openTab()).recallOrBecomeGuest()).rejects.toMatchObject({ code: 503 });
  expect(stored[KEY]).toBe("unlucky");
});
