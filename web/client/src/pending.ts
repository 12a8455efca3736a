import { Emitter } from "./emitter.js";

export const SLOW_MS = 2_000;
const REQUEST_MS = 15_000;

interface Wait {
  cancel?: () => void;
}

/** What the page is waiting for. `change` says that one of its answers may differ. */
export class Pending extends Emitter<{ change: [] }> {
  readonly #actions = new Map<string, Promise<unknown>>();
  readonly #slow = new Set<Wait>();

  /** Whether a request, a join or a command has had no answer for two seconds. */
  get isSlow(): boolean {
    return this.#slow.size > 0;
  }

  /** Only a request can be given up. A command is sent until it is answered. */
  get canCancel(): boolean {
    return [...this.#slow].some(({ cancel }) => cancel);
  }

  /** The slow requests reject as `cancelled`. Each may or may not have been carried out. */
  cancel(): void {
    for (const { cancel } of this.#slow) cancel?.();
  }

  /** Does `work`, unless work of that name is under way: then it shares that outcome. Other names never wait. */
  once<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const running = this.#actions.get(name);
    if (running) return running as Promise<Result>;
    const started = (async () => work())().finally(() => {
      this.#actions.delete(name);
      this.emit("change");
    });
    this.#actions.set(name, started);
    this.emit("change");
    return started;
  }

  has(name: string): boolean {
    return this.#actions.has(name);
  }

  /** Counts `work` towards `isSlow`. */
  watch<Result>(work: Promise<Result>, cancel?: () => void): Promise<Result> {
    const wait = { cancel };
    const timer = setTimeout(() => {
      this.#slow.add(wait);
      this.emit("change");
    }, SLOW_MS);
    return work.finally(() => {
      clearTimeout(timer);
      if (this.#slow.delete(wait)) this.emit("change");
    });
  }

  /** For the SDK, so that no request hangs unseen, or for good. */
  readonly fetch = async (url: string | URL | Request, init?: RequestInit): Promise<Response> => {
    if (init?.signal) return fetch(url, init); // Its caller decides how long to wait.
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(new DOMException("no answer came in time", "TimeoutError")), REQUEST_MS);
    try {
      return await this.watch(fetchWhole(url, { ...init, signal: request.signal }), () => request.abort());
    } catch (error) {
      throw request.signal.reason ?? error;
    } finally {
      clearTimeout(timer);
    }
  };
}

/** A reply can hang or break off after its headers, too. */
async function fetchWhole(url: string | URL | Request, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  await response.clone().arrayBuffer();
  return response;
}
