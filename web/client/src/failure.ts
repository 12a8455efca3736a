import { MatchMakeError, ServerError } from "@colyseus/sdk";

/** The code of a room that has refused a message. */
export const REFUSED = 4218;

const PASSING_REASONS = ["unreachable", "unavailable", "busy", "rate_limited", "no_ticket", "expired_ticket"];
const PASSING_CODES = [408, 429, 500, 503];
/** A proxy that found no server, and sockets that closed before they had joined. */
const UNANSWERED_CODES = [502, 504, 1001, 1005, 1006, 4001, 4010];
/** No such room, or no such seat in it, however each kind of room words that. */
const GONE_CODES = [522, 524];
/** In place of the server's words, which for these are meant for programmers. */
const SENTENCES: Record<string, string> = {
  unreachable: "The server cannot be reached. Try again in a moment.",
  unauthorized: "You are signed out. Sign in to go on.",
  gone: "That game has ended, or has no place for you.",
};

/** Whatever went wrong: `reason` is a word for programs, and `message` a sentence for players. */
export class Failure extends Error {
  override readonly name = "Failure";

  /** `code` is the HTTP status, or the code of a room's error, if the server gave one. */
  constructor(
    readonly reason: string,
    text = reason.replaceAll("_", " "),
    readonly code?: number,
    options?: ErrorOptions,
  ) {
    super(SENTENCES[reason] ?? asSentence(text), options);
  }

  /** Whether the server has said no, and would say so again. */
  get isFinal(): boolean {
    return this.code !== undefined && !PASSING_CODES.includes(this.code) && !PASSING_REASONS.includes(this.reason);
  }

  /** From anything that was thrown. */
  static of(cause: unknown): Failure {
    if (cause instanceof Failure) return cause;
    if (!(cause instanceof ServerError || cause instanceof MatchMakeError)) {
      const { name, message } = Object(cause) as Partial<Error>;
      return new Failure(name === "TimeoutError" ? "unreachable" : "error", message ?? `${cause}`, undefined, { cause });
    }
    const { code, message } = cause;
    if (!(code >= 400 && message) || (UNANSWERED_CODES.includes(code) && !reasonIn(cause)))
      return new Failure("unreachable", "", undefined, { cause });
    return Failure.told(code, message, reasonIn(cause), { cause });
  }

  /** From what the SDK's `request` rejects with. A plain `Error` means that no answer came. */
  static ofRequest(cause: Error & { reason?: string; code?: number }): Failure {
    const { name, message, reason, code } = cause;
    if (name === "rejected") return new Failure(`${reason}`, undefined, REFUSED, { cause });
    if (name === "RangeError") return new Failure("invalid_payload", message, REFUSED, { cause }); // It cannot be packed.
    if (name === "no_handler" || name === "invalid_payload") return new Failure(name, message, REFUSED, { cause });
    return code ? Failure.told(code, message, undefined, { cause }) : new Failure("unreachable", "", undefined, { cause });
  }

  /** From a code and a text, which rooms write as `reason: sentence`. */
  static told(code: number, text: string, reason?: string, options?: ErrorOptions): Failure {
    const [, prefix, rest] = /^([a-z_]+)(?:: (.*))?$/s.exec(text) ?? [];
    const word = GONE_CODES.includes(code) ? "gone" : (reason ?? prefix ?? (code === 401 ? "unauthorized" : "refused"));
    return new Failure(word, prefix ? rest : text, code, options);
  }
}

/** For `catch`: what the SDK throws, as a `Failure`. */
export function fail(error: unknown): never {
  throw Failure.of(error);
}

function reasonIn(error: ServerError | MatchMakeError): string | undefined {
  return error instanceof ServerError ? error.data?.reason : undefined;
}

function asSentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;
}
