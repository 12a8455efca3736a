/** Who is playing, as the page shows it. */

import { signal } from "@preact/signals";

import * as identity from "../identity";

export const user = signal<identity.User | null>(null);
identity.onUserChange((changed) => (user.value = changed));

/** The server's sentence, without the word for programs before it. */
export function sentenceOf(error: unknown): string {
  const text = String((error as Error).message ?? error).replace(/^[a-z_]+: /, "");
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

export async function recallUser(): Promise<void> {
  const recalled = user.value ?? (await identity.recallUser());
  user.value ??= recalled;
}

export async function beSomeone(): Promise<void> {
  user.value ??= await identity.recallOrBecomeGuest();
}

export async function signIn(email: string, password: string): Promise<void> {
  user.value = await identity.signIn(email, password);
}

export async function signOut(): Promise<void> {
  await identity.signOut();
  user.value = null;
}

export async function register(email: string, password: string, name: string): Promise<void> {
  user.value = await identity.register(email, password, name);
}
