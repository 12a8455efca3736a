import { backoffMs } from "./backoff.js";
import { Failure, REFUSED } from "./failure.js";
import { newKey } from "./keys.js";

/** The server applies a key once, and answers a repeat as it did the first. */
interface Command {
  name: string;
  payload: unknown;
  key: string;
}

interface Answer {
  key: string;
  result?: unknown;
  refused?: string;
  message?: string;
}

/**
 * A durable room's unanswered commands. One is sent at a time, so that a repeat overtakes nothing.
 * Silence on a live socket brings no repeat: a refusal uses up no key, so a second copy could
 * succeed after the first had been reported as refused.
 */
export class Commands {
  readonly #waiting: { command: Command; resolve(result: unknown): void; reject(failure: Failure): void }[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #hasEnded = false;

  /** `send` rejects with a `Failure` that has a code if the room could not even read the command. */
  constructor(private readonly send: (command: Command) => Promise<unknown>) {}

  add(name: string, payload: unknown): Promise<any> {
    return new Promise((resolve, reject) => {
      const command = { name, payload: copyOf(payload), key: newKey() };
      this.#waiting.push({ command, resolve, reject });
      if (this.#hasEnded) this.end();
      else if (this.#waiting.length === 1) this.sendAgain();
    });
  }

  sendAgain(): void {
    clearTimeout(this.#timer);
    if (!this.#waiting.length) return;
    const { command } = this.#waiting[0];
    this.send(command).catch(({ code, isFinal, reason, message }: Failure) => {
      if (code) this.hear({ key: command.key, refused: isFinal ? reason : "busy", message });
    });
  }

  readonly hear = ({ key, result, refused, message }: Answer): void => {
    if (key !== this.#waiting[0]?.command.key) return;
    if (refused === "busy" || refused === "unavailable") {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.sendAgain(), backoffMs(++this.#failures));
      return;
    }
    const { resolve, reject } = this.#waiting.shift()!;
    if (refused) reject(new Failure(refused, message, REFUSED));
    else resolve(result);
    this.#failures = 0;
    this.sendAgain();
  };

  end(): void {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    const failure = new Failure("ended", "the connection ended before the game had answered");
    for (const { reject } of this.#waiting.splice(0)) reject(failure);
  }
}

function copyOf(payload: unknown): unknown {
  try {
    return structuredClone(payload);
  } catch (cause) {
    throw new Failure("invalid_payload", "a payload must be plain data", REFUSED, { cause });
  }
}
