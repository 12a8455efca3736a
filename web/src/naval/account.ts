/** Who this browser is. The SDK keeps the token in local storage, so a guest comes back the same. */

import { Client } from "@colyseus/sdk";
import { signal } from "@preact/signals";

import { serverEndpoint } from "../engine";

export interface User {
  name: string | null;
  email: string | null;
}

export const client = new Client(serverEndpoint());
export const user = signal<User | undefined>(undefined);

export function codeOf(error: unknown): number | undefined {
  return (error as { code?: number }).code;
}

/** The server's sentence, without the word for programs before it. */
export function sentenceOf(error: unknown): string {
  const text = String((error as Error).message ?? error).replace(/^[a-z_]+: /, "");
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/** Only a token that the server disowns is given up: a failed request must not cost a guest their ship. */
export async function recallUser(): Promise<void> {
  if (user.value || !client.auth.token) return;
  try {
    user.value = (await client.auth.getUserData<User>()).user;
  } catch (error) {
    if (codeOf(error) !== 401) throw error;
    await client.auth.signOut();
  }
}

export async function beSomeone(): Promise<void> {
  await recallUser();
  user.value ??= (await client.auth.signInAnonymously<User>()).user;
}

export async function signIn(email: string, password: string): Promise<void> {
  user.value = (await client.auth.signInWithEmailAndPassword<User>(email, password)).user;
}

export async function signOut(): Promise<void> {
  await client.auth.signOut();
  user.value = undefined;
}

export async function register(email: string, password: string, name: string): Promise<void> {
  user.value = (await client.auth.registerWithEmailAndPassword<User>(email, password, { name })).user;
}
