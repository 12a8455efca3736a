import type { Client } from "@colyseus/sdk";

import { withBackoff } from "./backoff.js";
import { Emitter } from "./emitter.js";
import { Failure } from "./failure.js";
import { openStorage } from "./storage.js";

/** How long a refused token's successor may take, if the page got that through the SDK itself. */
const SUCCESSOR_MS = { guest: 5_000, member: 1_000 };
/** A tab that was closed while it replaced the token holds the others up no longer than this. */
const RENEWAL_MS = 30_000;
const POLL_MS = 50;
const RECHECK_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const SENTENCES = {
  ended: "Your sign-in has ended. Sign in again to go on.",
  elsewhere: "You have signed out in another tab.",
};

export interface User {
  id: string;
  name: string | null;
  email: string | null;
  anonymous: boolean;
}

/** The end of a sign-in that this tab did not ask for. */
export interface Loss {
  /** `elsewhere` is another tab, which has signed out or in as someone else. */
  why: "ended" | "banned" | "elsewhere";
  /** Who was signed in. */
  user: User;
  /** A sentence for the player. */
  message: string;
}

interface SignInEvents {
  change: [user: User | null];
  lost: [loss: Loss];
}

/**
 * Who this browser is, in every tab. The stored token is a guest's only way in, and the SDK reads
 * it just once, so whatever might replace it looks again at what other tabs have stored.
 */
export class SignIn extends Emitter<SignInEvents> {
  /** Null until it has been recalled, and while nobody is signed in. */
  user: User | null = null;
  /** Why `user` last changed, if that was a loss. */
  loss: Loss | null = null;
  readonly #storage = openStorage("localStorage");
  #expiry: ReturnType<typeof setTimeout> | undefined;

  constructor(protected readonly client: Client) {
    super();
    // A null key says that all was cleared.
    globalThis.addEventListener?.("storage", ({ key }) => (key === null || key === this.#key) && this.#followStored());
    // A page that Back brings out of the browser's cache has heard nothing meanwhile.
    let left: string | undefined;
    globalThis.addEventListener?.("pagehide", () => (left = this.stored));
    globalThis.addEventListener?.("pageshow", ({ persisted }) => persisted && left !== this.stored && this.#followStored());
    // A page with no socket hears of nothing, and a sleeping one's timers are late.
    globalThis.addEventListener?.("visibilitychange", () => this.user && !document.hidden && this.recall().catch(() => {}));
  }

  get token(): string | undefined {
    return this.client.auth.token || undefined;
  }

  /** Only a token that the server disowns is given up, never one whose request merely failed. */
  async recall(): Promise<User | null> {
    const shown = (this.client.auth.token ||= this.stored);
    if (!shown) return this.#discover(null);
    try {
      const { user, token } = (await this.client.auth.getUserData()) as { user: User; token?: string };
      if (this.token !== shown) return this.recall();
      // After the server's key is rotated, the old token works only for a while.
      if (token) this.#replace(shown, token);
      return this.#discover(user);
    } catch (error) {
      const failure = Failure.of(error);
      if (failure.code === 401) await this.#awaitSuccessor(shown, 0);
      if (this.token !== shown) return this.recall();
      // A banned guest's token is kept, because it works again after an unban.
      if (failure.reason === "banned") this.#discover(null, failure);
      if (failure.code !== 401) throw failure;
      if (this.stored === shown && this.user) this.#note("ended", this.user.id);
      this.#replace(shown, "");
      return this.recall();
    }
  }

  /** For the package's own use: makes a call as this account, and finds out what a refusal of its token means. */
  async vouchFor<Result>(call: () => Promise<Result>): Promise<Result> {
    const { token } = this;
    try {
      return await call();
    } catch (error) {
      const failure = Failure.of(error);
      if (failure.reason === "unauthorized" && (await this.outlives(token))) return this.vouchFor(call);
      if (failure.reason === "banned") await this.recall().catch(() => {});
      throw failure;
    }
  }

  /**
   * Whether the account is still signed in, now that the server has refused `token`. Registering
   * or a new password ends a token, and the reply with the next one may be on its way to any tab.
   */
  async outlives(token: string | undefined): Promise<boolean> {
    if (!token) return false;
    const { sub, exp } = claimsOf(token);
    await this.#awaitSuccessor(token, !exp ? SUCCESSOR_MS.guest : exp * 1000 > Date.now() ? SUCCESSOR_MS.member : 0);
    if (this.token === token) await this.recall().catch(() => {});
    return sub !== undefined && this.token !== token && accountOf(this.token) === sub;
  }

  protected get stored(): string {
    return this.#storage[this.#key] ?? "";
  }

  /** A change that this tab has asked for. */
  protected adopt<Someone extends User | null>(user: Someone, token: string): Someone {
    this.#note("ended", "");
    this.#store((this.client.auth.token = token));
    return this.#become(user, null);
  }

  /** While `work` ends the token on purpose, no tab takes its refusal for the end of the sign-in. */
  protected async renewing<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#note("renewing", `${Date.now()}`);
    try {
      return await work();
    } finally {
      this.#note("renewing", "");
    }
  }

  get #key(): string {
    return this.client.auth.settings.key;
  }

  #store(value: string, key = this.#key): void {
    if (value) this.#storage[key] = value;
    else delete this.#storage[key];
  }

  /** Other tabs read these beside the token. */
  #note(name: "ended" | "renewing", value: string): void {
    this.#store(value, `${this.#key}.${name}`);
  }

  #noted(name: "ended" | "renewing"): string | undefined {
    return this.#storage[`${this.#key}.${name}`];
  }

  #replace(old: string, token: string): void {
    if (this.token === old) this.client.auth.token = token;
    if (this.stored === old) this.#store(token);
  }

  async #awaitSuccessor(token: string, leastMs: number): Promise<void> {
    const isRenewing = () => Math.abs(Date.now() - Number(this.#noted("renewing"))) < RENEWAL_MS;
    const until = performance.now() + leastMs;
    while (this.token === token && (performance.now() < until || isRenewing()))
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }

  #followStored(): void {
    if (this.stored === (this.token ?? "")) return;
    this.client.auth.token = this.stored;
    this.#check();
  }

  #check(): void {
    withBackoff(() => this.recall()).catch(() => {});
  }

  /** A change that this tab did not ask for. */
  #discover(user: User | null, ban?: Failure): User | null {
    const earlier = this.user;
    if (!earlier || earlier.id === user?.id) return this.#become(user, user ? null : this.loss);
    const why = !user && this.#noted("ended") === earlier.id ? "ended" : "elsewhere";
    const message = user ? "You have signed in as someone else in another tab." : SENTENCES[why];
    const loss: Loss = ban ? { why: "banned", user: earlier, message: ban.message } : { why, user: earlier, message };
    this.#become(user, loss);
    this.emit("lost", loss);
    return user;
  }

  #become<Someone extends User | null>(user: Someone, loss: Loss | null): Someone {
    const hasChanged = JSON.stringify(user) !== JSON.stringify(this.user);
    [this.user, this.loss] = [user, loss];
    this.#watchExpiry();
    if (hasChanged) this.emit("change", user);
    return user;
  }

  /** This clock only says when to ask. In Node.js the timer would keep the process alive. */
  #watchExpiry(): void {
    clearTimeout(this.#expiry);
    const { exp } = claimsOf(this.token);
    if (!(this.user && exp && "addEventListener" in globalThis)) return;
    const leftMs = (exp + 1) * 1000 - Date.now();
    this.#expiry = setTimeout(() => this.#check(), leftMs > 0 ? Math.min(leftMs, LONGEST_TIMER_MS) : RECHECK_MS);
  }
}

function claimsOf(token: string | undefined): { sub?: string; exp?: number } {
  try {
    return { ...JSON.parse(atob(token!.split(".")[1]!.replace(/-/g, "+").replace(/_/g, "/"))) };
  } catch {
    return {};
  }
}

export function accountOf(token: string | undefined): string | undefined {
  return claimsOf(token).sub;
}
