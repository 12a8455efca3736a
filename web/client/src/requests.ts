import type { Client } from "@colyseus/sdk";

import type { Account } from "./account.js";
import { Failure } from "./failure.js";
import { newKey } from "./keys.js";

const REQUEST_MS = 15_000;
/** Browsers refuse `keepalive` once such requests have 64 KiB between them. */
const MOST_KEPT_ALIVE = 4096;

/** For the SDK, so that no request hangs for good. */
export function fetchInTime(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, signal: init?.signal ?? AbortSignal.timeout(REQUEST_MS) });
}

/** A game's own routes, as the signed-in account. */
export class Requests {
  /** The keys of posts that may or may not have been carried out, by path and body. */
  readonly #inDoubt = new Map<string, string[]>();

  constructor(
    private readonly client: Client,
    private readonly account: Account,
  ) {}

  get<Reply>(path: string): Promise<Reply> {
    return this.#ask(() => this.client.http.get(path));
  }

  async post<Reply>(path: string, body: object): Promise<Reply> {
    const request = JSON.stringify([path, body]);
    const [key = newKey(), ...others] = this.#inDoubt.get(request) ?? [];
    if (others.length) this.#inDoubt.set(request, others);
    else this.#inDoubt.delete(request);
    // `keepalive` lets it outlive a closing tab.
    const options = { body, headers: { "Idempotency-Key": key }, keepalive: request.length <= MOST_KEPT_ALIVE };
    try {
      return await this.#ask(() => this.client.http.post(path, options));
    } catch (failure) {
      // A 401 comes before the key is looked at, so it says nothing of an earlier attempt.
      const { isFinal, code } = failure as Failure;
      if (!isFinal || code === 401) this.#inDoubt.set(request, [key, ...(this.#inDoubt.get(request) ?? [])]);
      throw failure;
    }
  }

  async #ask<Reply>(send: () => Promise<{ data: unknown }>): Promise<Reply> {
    const { token } = this.account;
    try {
      return (await send()).data as Reply;
    } catch (cause) {
      const failure = Failure.of(cause);
      if (failure.reason === "unauthorized" && (await this.account.outlives(token))) return this.#ask(send);
      // The SDK passes on the browser's own error if a reply breaks off.
      throw failure.code ? failure : new Failure("unreachable", "", undefined, { cause });
    }
  }
}
