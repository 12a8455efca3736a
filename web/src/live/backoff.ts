const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 10_000;
const JITTER = 0.3;

/** How long attempt n (from 1) waits. Jitter keeps a crowd from returning all at once. */
export function backoffMs(attempt: number, random: () => number = Math.random): number {
  const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (attempt - 1));
  return wait * (1 + JITTER * (2 * random() - 1));
}

export interface RetryOptions {
  /** Stops the attempts; the promise then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Whether an error is an answer that another attempt would not change. */
  isFinal?: (error: unknown) => boolean;
  onWait?: (attempt: number, waitMs: number) => void;
}

/** Waits, calls `join`, and goes on doing so until it succeeds. */
export async function withBackoff<T>(
  join: () => Promise<T>,
  { signal, isFinal, onWait }: RetryOptions = {},
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const waitMs = backoffMs(attempt);
    onWait?.(attempt, waitMs);
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    signal?.throwIfAborted();
    try {
      return await join();
    } catch (error) {
      if (isFinal?.(error)) throw error;
    }
  }
}
