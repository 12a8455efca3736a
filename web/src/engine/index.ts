/** Relica's own Python, run by Pyodide in a worker. Nothing is fetched until the first use. */

import { writeJson } from "../json";
import type { Failure, Outcome, Progress, Reply, Request } from "./messages";
import { serverUrl } from "./server";

export type { Progress };
export { serverEndpoint, serverUrl } from "./server";

/** A Python exception, named after its class, or a "LoadError" if Python could not run at all. */
export class EngineError extends Error {
  readonly reason: string | undefined;
  readonly traceback: string | undefined;

  constructor(failure: Failure) {
    super(failure.message);
    this.name = failure.name;
    this.reason = failure.reason ?? undefined;
    this.traceback = failure.traceback;
  }
}

export class Engine {
  private worker: Worker | undefined;
  private started: Promise<void> | undefined;
  private progress: Progress | undefined;
  private lastId = 0;
  private readonly waiting = new Map<number, (outcome: Outcome) => void>();
  private readonly listeners = new Set<(progress: Progress) => void>();

  /** Load Python ahead of the first call. After a failure, the next use tries again. */
  start(): Promise<void> {
    return (this.started ??= this.load());
  }

  /** Call `"module:function"` with JSON arguments, for its JSON result. Calls run in order. */
  async call<Result>(target: string, ...args: unknown[]): Promise<Result> {
    const argumentsJson = writeJson(args)!;
    await this.start();
    return (await this.ask({ id: ++this.lastId, target, argumentsJson })) as Result;
  }

  /** Hear how loading goes, starting with where it is now. Returns a function that stops it. */
  onProgress(listener: (progress: Progress) => void): () => void {
    this.listeners.add(listener);
    if (this.progress) listener(this.progress);
    return () => this.listeners.delete(listener);
  }

  /** Free the worker, and with it all of Python's state. Calls under way are rejected. */
  close(message = "the engine was closed"): void {
    this.worker?.terminate();
    this.worker = this.started = this.progress = undefined;
    for (const settle of this.waiting.values()) settle({ failure: { name: "LoadError", message } });
    this.waiting.clear();
  }

  private async load(): Promise<void> {
    this.worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    this.worker.onmessage = (event: MessageEvent<Reply>) => this.hear(event.data);
    this.worker.onerror = (event) => this.close(event.message || "the engine could not be fetched");
    await this.ask({ id: ++this.lastId, archiveUrl: serverUrl("engine.zip") });
  }

  private ask(request: Request): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (!this.worker)
        throw new EngineError({ name: "LoadError", message: "the engine was closed" });
      this.waiting.set(request.id, (outcome) =>
        "value" in outcome ? resolve(outcome.value) : reject(new EngineError(outcome.failure)),
      );
      this.worker.postMessage(request);
    });
  }

  private hear(reply: Reply): void {
    if ("progress" in reply) {
      this.progress = reply.progress;
      for (const listener of this.listeners) listener(reply.progress);
    } else if ("failure" in reply.outcome && reply.outcome.failure.name === "LoadError") {
      this.close(reply.outcome.failure.message);
    } else {
      this.waiting.get(reply.id)?.(reply.outcome);
      this.waiting.delete(reply.id);
    }
  }
}

/** The page's engine. Share it, since each one holds a whole Python. */
export const engine = new Engine();
