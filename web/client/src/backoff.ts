import { Failure } from "./failure.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 10_000;
const JITTER = 0.3;
/** When these come, the network is likelier to work than it was. */
const GOOD_NEWS = ["online", "visibilitychange"];

/** How long to wait after n failures. Jitter keeps a crowd from returning all at once. */
export function backoffMs(failures: number, random: () => number = Math.random): number {
  const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (failures - 1));
  return wait * (1 + JITTER * (2 * random() - 1));
}

export interface RetryOptions {
  /** Stops the attempts; the promise then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** How many attempts to count as having failed already. */
  failures?: number;
  /** Told of each failure that will be followed by another attempt. */
  onRetry?: (failure: Failure) => void;
}

/** Calls `attempt` until it succeeds, or meets a `Failure` that is final. */
export async function withBackoff<T>(
  attempt: () => Promise<T>,
  { signal, failures = 0, onRetry }: RetryOptions = {},
): Promise<T> {
  for (; ; failures++) {
    if (failures) await pause(backoffMs(failures), signal);
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      const failure = Failure.of(error);
      if (failure.isFinal) throw failure;
      onRetry?.(failure);
    }
  }
}

/** Rejects as `unreachable` if `work` takes longer. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Failure("unreachable")), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    function end(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      for (const name of GOOD_NEWS) globalThis.removeEventListener?.(name, end);
      resolve();
    }
    signal?.addEventListener("abort", end);
    for (const name of GOOD_NEWS) globalThis.addEventListener?.(name, end);
  });
}
