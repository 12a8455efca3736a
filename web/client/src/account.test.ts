import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { Relica } from ".";

const KEY = "colyseus-auth-token";
let guests: number;
let ended: string[];
let banned: string[];
let keys: string[];
let window: EventTarget;

/** A token is its account's name. The server has disowned "lost", and is down for "unlucky". */
async function answer(url: string, { headers }: RequestInit): Promise<Response> {
  const shown = new Headers(headers).get("authorization")?.replace("Bearer ", "");
  if (url.endsWith("/logout")) return Response.json(Boolean(ended.push(shown!)));
  if (shown === "lost" || ended.includes(shown!))
    return Response.json({ error: "send a token", reason: "unauthorized" }, { status: 401 });
  if (banned.includes(shown!))
    return Response.json({ error: "this account is banned: bots", reason: "banned" }, { status: 403 });
  if (shown === "unlucky") return Response.json({ error: "try again" }, { status: 503 });
  if (url.endsWith("/buy") && keys.push(new Headers(headers).get("idempotency-key")!) < 3)
    throw new TypeError("Failed to fetch");
  const name = url.endsWith("/userdata") || shown ? shown! : `guest${++guests}`;
  const user = { id: name, name, anonymous: name.startsWith("guest") };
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
vi.stubGlobal("BroadcastChannel", class { postMessage() {} });
vi.stubGlobal("addEventListener", (name: string, listener: () => void) => window.addEventListener(name, listener));

beforeEach(() => void ([guests, ended, banned, keys, window] = [0, [], [], [], new EventTarget()]));
afterEach(() => {
  for (const key of Object.keys(stored)) delete stored[key];
  vi.useRealTimers();
});

const openTab = () => new Relica().account;
const tellTabs = () => window.dispatchEvent(Object.assign(new Event("storage"), { key: KEY }));

async function signedIn(token: string) {
  stored[KEY] = token;
  const [relica, losses] = [new Relica(), [] as string[]];
  relica.account.on("lost", ({ why, message }) => losses.push(`${why}: ${message}`));
  await relica.account.recall();
  return { relica, losses };
}

test("two tabs that become a guest at once become the same one", async () => {
  const users = await Promise.all([openTab(), openTab()].map((tab) => tab.recallOrBecomeGuest()));
  expect(users.map(({ name }) => name)).toEqual([stored[KEY], stored[KEY]]);
});

test("an earlier tab registers the guest that a later one made", async () => {
  const earlier = openTab();
  await openTab().recallOrBecomeGuest();
  expect((await earlier.register("ada@example.com", "weather")).name).toBe("guest1");
});

test("signing out in a stale tab spares a newer guest, and no registered account", async () => {
  for (const [older, newer, left] of [["ada", "guest7", "guest7"], ["al", "bo", undefined]]) {
    stored[KEY] = older!;
    const stale = openTab();
    stored[KEY] = newer!;
    await stale.signOut();
    expect(stored[KEY]).toBe(left);
  }
  expect(ended).toEqual(["ada", "al", "bo"]);
});

test("a disowned token gives way to a newer one, and a failed request costs nothing", async () => {
  stored[KEY] = "lost";
  const stale = openTab();
  stored[KEY] = "guest7";
  expect((await stale.recallOrBecomeGuest()).name).toBe("guest7");

  stored[KEY] = "unlucky";
  await expect(openTab().recallOrBecomeGuest()).rejects.toMatchObject({ code: 503 });
  expect(stored[KEY]).toBe("unlucky");
});

test("other tabs follow a sign-out, which only they are told of as a loss", async () => {
  stored[KEY] = "ada";
  const [tabs, lost] = [[openTab(), openTab()], [vi.fn(), vi.fn()]];
  await Promise.all(tabs.map((tab, n) => (tab.on("lost", lost[n]), tab.recall())));
  await tabs[0].signOut();
  tellTabs();

  expect([tabs[1].user, tabs[1].token]).toEqual([null, undefined]);
  expect(lost.map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
  expect(tabs[1].loss).toMatchObject({ why: "elsewhere", user: { id: "ada" } });
});

test("a request that finds the sign-in ended signs the page out", async () => {
  stored[KEY] = "ada";
  const [relica, lost] = [new Relica(), vi.fn()];
  relica.account.on("lost", lost);
  await relica.account.recall();
  ended.push("ada");
  vi.useFakeTimers();
  const refused = expect(relica.get("/api/me")).rejects.toThrow("You are signed out.");
  await Promise.all([refused, vi.advanceTimersByTimeAsync(6_000)]);
  expect([lost.mock.calls.length, stored[KEY]]).toEqual([1, undefined]);
});

test("a sign-in that expires on an idle page is one loss in each tab, and not another tab's doing", async () => {
  vi.useFakeTimers();
  const token = `.${btoa(JSON.stringify({ sub: "ada", exp: Date.now() / 1000 + 30 * 86_400 }))}.`;
  const tabs = [await signedIn(token), await signedIn(token)];
  await vi.advanceTimersByTimeAsync(29 * 86_400_000);
  expect(tabs.flatMap(({ losses }) => losses)).toEqual([]);
  ended.push(token);
  await vi.advanceTimersByTimeAsync(86_402_000);
  tellTabs();
  for (const { losses } of tabs) expect(losses).toEqual(["ended: Your sign-in has ended. Sign in again to go on."]);
});

test("a ban is one loss however many requests meet it, and a guest keeps its key", async () => {
  const { relica, losses } = await signedIn("guest7");
  banned.push("guest7");
  await Promise.allSettled([relica.get("/api/me"), relica.post("/api/sell"), relica.durable("mine")]);
  expect([losses, relica.account.user, stored[KEY]]).toEqual([["banned: This account is banned: bots."], null, "guest7"]);
});

test("a tab waits for the token that another is slow to replace", async () => {
  const { relica, losses } = await signedIn("ada");
  vi.useFakeTimers();
  ended.push("ada");
  stored[`${KEY}.renewing`] = `${Date.now()}`;
  const recalled = relica.account.recall();
  await vi.advanceTimersByTimeAsync(14_000);
  expect([losses, stored[KEY]]).toEqual([[], "ada"]);
  await vi.advanceTimersByTimeAsync(17_000);
  expect(await recalled).toBeNull();
});

test("a post keeps its key until it is answered, and no longer", async () => {
  const relica = new Relica();
  const buy = () => relica.post("/buy", { potion: 1 });
  for (const _ of [1, 2]) await expect(buy()).rejects.toMatchObject({ reason: "unreachable" });
  await Promise.all([buy(), buy()]);
  expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, false]);
});
