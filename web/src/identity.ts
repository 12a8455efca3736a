/**
 * Who this browser is, on every page. The stored token is a guest's only way in, and the SDK
 * reads it just once, so whatever might replace it looks again at what other tabs have stored.
 */

import { Client } from "@colyseus/sdk";

import { serverEndpoint } from "./engine/server";
import { browserStorage } from "./storage";

export interface User {
  name: string | null;
  email: string | null;
  anonymous: boolean;
}

export const client = new Client(serverEndpoint());
const { auth } = client;

export const codeOf = (error: unknown) => (error as { code?: number }).code;

const storedToken = () => browserStorage[auth.settings.key];

function adoptStoredToken(): void {
  auth.token ||= storedToken() ?? "";
}

function accountOf(token: string | null | undefined): string | undefined {
  try {
    return JSON.parse(atob(token!.split(".")[1]!.replace(/-/g, "+").replace(/_/g, "/"))).sub;
  } catch {
    return undefined;
  }
}

let userChanged = (_: User | null) => {};

/** Calls `listener` when another tab has registered this tab's guest. */
export function onUserChange(listener: typeof userChanged): void {
  userChanged = listener;
}

// Registering ends the guest's token, which every other tab is still using.
globalThis.addEventListener?.("storage", ({ key, newValue }) => {
  const account = key === auth.settings.key && accountOf(newValue);
  if (!account || account !== accountOf(auth.token)) return;
  auth.token = newValue!;
  recallUser().then(userChanged, () => {});
});

const SUCCESSOR_MS = 5_000;

/** Whether a token that has just ended gets a successor, whose reply may still be on its way. */
export async function isSucceeded(ended: string | undefined): Promise<boolean> {
  const deadline = Date.now() + SUCCESSOR_MS;
  while (auth.token === ended && Date.now() < deadline)
    await new Promise((resolve) => setTimeout(resolve, 50));
  return Boolean(auth.token) && auth.token !== ended;
}

/** Only a token that the server disowns is given up, never one whose request merely failed. */
export async function recallUser(): Promise<User | null> {
  adoptStoredToken();
  const shown = auth.token;
  if (!shown) return null;
  try {
    const { user, token } = (await auth.getUserData()) as { user: User; token?: string };
    // After the server's key is rotated, the old token works only for a while.
    if (token && auth.token === shown) auth.token = token;
    if (token && storedToken() === shown) browserStorage[auth.settings.key] = token;
    return user;
  } catch (error) {
    if (codeOf(error) !== 401) throw error;
    if (auth.token === shown) auth.token = "";
    if (storedToken() === shown) delete browserStorage[auth.settings.key];
    return recallUser();
  }
}

export async function recallOrBecomeGuest(): Promise<User> {
  const known = await recallUser();
  if (known) return known;
  // Not `signInAnonymously`, which would overwrite a guest that another tab made meanwhile.
  const reply = await client.http.post("/auth/anonymous", { body: {} });
  if (storedToken()) return recallOrBecomeGuest();
  const { user, token } = reply.data as { user: User; token: string };
  auth.token = browserStorage[auth.settings.key] = token;
  return user;
}

/** A guest who registers keeps the same account, and so the same heroes. */
export async function register(email: string, password: string, name?: string): Promise<User> {
  adoptStoredToken();
  return (await auth.registerWithEmailAndPassword<User>(email, password, { name })).user;
}

export async function signIn(email: string, password: string): Promise<User> {
  return (await auth.signInWithEmailAndPassword<User>(email, password)).user;
}

/** If another tab has signed out already and gone on as a guest, that guest stays. */
export async function signOut(): Promise<void> {
  if (storedToken() !== auth.token) {
    await giveUpToken();
    if ((await recallUser().catch(() => null))?.anonymous) return;
  }
  const ending = giveUpToken();
  await auth.signOut();
  await ending;
}

/** This browser forgets the token at once, even if the server cannot be told to end it. */
async function giveUpToken(): Promise<void> {
  const { token } = auth;
  auth.token = "";
  if (!token) return;
  const headers = { Authorization: `Bearer ${token}` };
  await client.http.post("/auth/logout", { body: {}, headers, keepalive: true }).catch(() => {});
}

/** Whether signing in would leave heroes of the hunt with no way back to them. */
export async function hasGuestHeroes(): Promise<boolean> {
  if (!(await recallUser())?.anonymous) return false;
  return ((await client.http.get("/api/heroes")).data as unknown[]).length > 0;
}
