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
    auth.token = "";
    if ((await recallUser().catch(() => null))?.anonymous) return;
  }
  await auth.signOut();
}

/** Whether signing in would leave heroes of the hunt with no way back to them. */
export async function hasGuestHeroes(): Promise<boolean> {
  if (!(await recallUser())?.anonymous) return false;
  return ((await client.http.get("/api/heroes")).data as unknown[]).length > 0;
}
