import type { Client } from "@colyseus/sdk";

import type { Account } from "./account.js";
import type { Failure } from "./failure.js";
import { newKey } from "./keys.js";
import { SLOW_MS } from "./pending.js";

/** Browsers refuse `keepalive` once such requests have 64 KiB between them. */
const MOST_KEPT_ALIVE = 4096;

type Method = "post" | "delete";

/** A game's own routes, as the signed-in account. */
export class Requests {
  /** The keys of changes that may or may not have been carried out, by method, path and body. */
  readonly #inDoubt = new Map<string, string[]>();
  readonly #underWay = new Map<string, { reply: Promise<unknown>; since: number }>();

  constructor(
    private readonly client: Client,
    private readonly account: Account,
  ) {}

  get<Reply>(path: string): Promise<Reply> {
    return this.#ask(() => this.client.http.get(path));
  }

  /** One that repeats a slow one is a player who presses again, so it shares that one's reply. */
  async change<Reply>(method: Method, path: string, body: object): Promise<Reply> {
    const request = JSON.stringify([method, path, body]);
    const earlier = this.#underWay.get(request);
    if (earlier && performance.now() - earlier.since >= SLOW_MS) return earlier.reply as Promise<Reply>;
    const reply = this.#send<Reply>(request, method, path, body);
    if (earlier) return reply;
    this.#underWay.set(request, { reply, since: performance.now() });
    return reply.finally(() => this.#underWay.delete(request));
  }

  async #send<Reply>(request: string, method: Method, path: string, body: object): Promise<Reply> {
    const [key = newKey(), ...others] = this.#inDoubt.get(request) ?? [];
    if (others.length) this.#inDoubt.set(request, others);
    else this.#inDoubt.delete(request);
    // `keepalive` lets it outlive a closing tab.
    const options = { body, headers: { "Idempotency-Key": key }, keepalive: request.length <= MOST_KEPT_ALIVE };
    try {
      return await this.#ask(() => this.client.http[method as "post"](path, options));
    } catch (failure) {
      // A 401 comes before the key is looked at, so it says nothing of an earlier attempt.
      const { isFinal, code } = failure as Failure;
      if (!isFinal || code === 401) this.#inDoubt.set(request, [key, ...(this.#inDoubt.get(request) ?? [])]);
      throw failure;
    }
  }

  #ask<Reply>(send: () => Promise<{ data: unknown }>): Promise<Reply> {
    return this.account.vouchFor(async () => (await send()).data as Reply);
  }
}
