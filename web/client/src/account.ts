import type { Client } from "@colyseus/sdk";

import { Emitter } from "./emitter.js";
import { fail, Failure } from "./failure.js";
import { openStorage } from "./storage.js";

const SUCCESSOR_MS = 5_000;
const POLL_MS = 50;

export interface User {
  id: string;
  name: string | null;
  email: string | null;
  anonymous: boolean;
}

interface AccountEvents {
  change: [user: User | null];
  /** The sign-in has ended, or another tab has signed out or in as someone else. */
  lost: [];
}

/**
 * Who this browser is, in every tab. The stored token is a guest's only way in, and the SDK reads
 * it just once, so whatever might replace it looks again at what other tabs have stored.
 */
export class Account extends Emitter<AccountEvents> {
  /** Null until it has been recalled, and while nobody is signed in. */
  user: User | null = null;
  readonly #client: Client;
  readonly #storage = openStorage("localStorage");

  constructor(client: Client) {
    super();
    this.#client = client;
    globalThis.addEventListener?.("storage", ({ key }) => {
      if (key !== this.#auth.settings.key || this.#stored === (this.token ?? "")) return;
      this.#auth.token = this.#stored;
      this.recall().catch(() => {});
    });
  }

  get token(): string | undefined {
    return this.#auth.token || undefined;
  }

  /** Only a token that the server disowns is given up, never one whose request merely failed. */
  async recall(): Promise<User | null> {
    const shown = (this.#auth.token ||= this.#stored);
    if (!shown) return this.#discover(null);
    try {
      const { user, token } = (await this.#auth.getUserData()) as { user: User; token?: string };
      if (this.token !== shown) return this.recall();
      // After the server's key is rotated, the old token works only for a while.
      if (token) this.#replace(shown, token);
      return this.#discover(user);
    } catch (error) {
      if (Failure.of(error).code !== 401) fail(error);
      this.#replace(shown, "");
      return this.recall();
    }
  }

  /** Whoever is signed in, or else a new guest. */
  async recallOrBecomeGuest(name?: string): Promise<User> {
    const known = await this.recall();
    if (known) return known;
    // Not `signInAnonymously`, which would overwrite a guest that another tab made meanwhile.
    const reply = await this.#client.http.post("/auth/anonymous", { body: { options: { name } } }).catch(fail);
    if (this.#stored) return this.recallOrBecomeGuest(name);
    const { user, token } = reply.data as { user: User; token: string };
    this.#auth.token = this.#stored = token;
    return this.#become(user);
  }

  /** A guest who registers keeps the same account, and so all that it owns. */
  async register(email: string, password: string, name?: string): Promise<User> {
    this.#auth.token ||= this.#stored;
    return this.#become((await this.#auth.registerWithEmailAndPassword<User>(email, password, { name }).catch(fail)).user);
  }

  async signIn(email: string, password: string): Promise<User> {
    return this.#become((await this.#auth.signInWithEmailAndPassword<User>(email, password).catch(fail)).user);
  }

  /** If another tab has signed out already and gone on as a guest, that guest stays. */
  async signOut(): Promise<void> {
    this.#become(null);
    if (this.#stored && this.#stored !== this.token) {
      await this.#giveUpToken();
      if ((await this.recall().catch(() => null))?.anonymous) return;
      this.#become(null);
    }
    const ending = this.#giveUpToken();
    this.#stored = "";
    await this.#auth.signOut();
    await ending;
  }

  /**
   * Whether the account is still signed in, now that the server has refused `token`. Registering
   * ends a guest's token, and the reply with the next one may be on its way to any tab.
   */
  async outlives(token: string | undefined): Promise<boolean> {
    if (!token) return false;
    for (let waited = 0; this.token === token && waited < SUCCESSOR_MS; waited += POLL_MS)
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (this.token === token) await this.recall().catch(() => {});
    const account = accountOf(token);
    return account !== undefined && this.token !== token && accountOf(this.token) === account;
  }

  get #auth() {
    return this.#client.auth;
  }

  get #stored(): string {
    return this.#storage[this.#auth.settings.key] ?? "";
  }

  set #stored(token: string) {
    if (token) this.#storage[this.#auth.settings.key] = token;
    else delete this.#storage[this.#auth.settings.key];
  }

  #replace(old: string, token: string): void {
    if (this.token === old) this.#auth.token = token;
    if (this.#stored === old) this.#stored = token;
  }

  /** This browser forgets the token at once, even if the server cannot be told to end it. */
  async #giveUpToken(): Promise<void> {
    const { token } = this;
    this.#auth.token = "";
    if (!token) return;
    const headers = { Authorization: `Bearer ${token}` };
    await this.#client.http.post("/auth/logout", { body: {}, headers, keepalive: true }).catch(() => {});
  }

  /** A change that this tab did not ask for. */
  #discover(user: User | null): User | null {
    const isLost = this.user && this.user.id !== user?.id;
    this.#become(user);
    if (isLost) this.emit("lost");
    return user;
  }

  #become<Someone extends User | null>(user: Someone): Someone {
    const hasChanged = JSON.stringify(user) !== JSON.stringify(this.user);
    this.user = user;
    if (hasChanged) this.emit("change", user);
    return user;
  }
}

export function accountOf(token: string | undefined): string | undefined {
  try {
    return JSON.parse(atob(token!.split(".")[1]!.replace(/-/g, "+").replace(/_/g, "/"))).sub;
  } catch {
    return undefined;
  }
}
