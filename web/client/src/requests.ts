import type { Client } from "@colyseus/sdk";

import type { Account } from "./account.js";
import type { Failure } from "./failure.js";
import { newKey } from "./keys.js";

/** Browsers refuse `keepalive` once such requests have 64 KiB between them. */
const MOST_KEPT_ALIVE = 4096;

/** A game's own routes, as the signed-in account. */
export class Requests {
  /** The keys of changes that may or may not have been carried out, by method, path and body. */
  readonly #inDoubt = new Map<string, string[]>();

  constructor(
    private readonly client: Client,
    private readonly account: Account,
  ) {}

  get<Reply>(path: string): Promise<Reply> {
    return this.#ask(() => this.client.http.get(path));
  }

  async change<Reply>(method: "post" | "delete", path: string, body: object): Promise<Reply> {
    const request = JSON.stringify([method, path, body]);
    const [key = newKey(), ...others] = this.#inDoubt.get(request) ?? [];
    if (others.length) this.#inDoubt.set(request, others);
    else this.#inDoubt.delete(request);
    // `keepalive` lets it outlive a closing tab.
    const options = { body, headers: { "Idempotency-Key": key }, keepalive: request.length <= MOST_KEPT_ALIVE };
    try {
      return await this.#ask(() => this.client.http[method](path, options));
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
