import { MatchMakeError, ServerError } from "@colyseus/sdk";

import { sentenceFor } from "./words.js";

/** The code of a room that has refused a message. */
export const REFUSED = 4218;

const PASSING_REASONS = ["unreachable", "unavailable", "busy", "rate_limited", "no_ticket", "expired_ticket"];
const PASSING_CODES = [408, 429, 500, 503];
/** A proxy that found no server, and sockets that closed before they had joined. */
const UNANSWERED_CODES = [502, 504, 1001, 1005, 1006, 4001, 4010];
/** No such room, or no such seat in it, however each kind of room words that. */
const GONE_CODES = [522, 524];
/** For an error that has a status and no words of Relica's or the game's, such as a proxy's page. */
const REASONS_BY_STATUS: Record<number, string> = {
  403: "forbidden",
  404: "not_found",
  408: "timeout",
  413: "too_large",
  429: "rate_limited",
  503: "unavailable",
};
const STATUS_LINE =
  /^(\d{3}: .*|Bad Request|Unauthorized|Forbidden|Not Found|(Method )?Not Allowed|Request Time-?out|.* Too Large|Too Many Requests|Internal Server Error|Service (Temporarily )?Unavailable)$/;
const REASONS_BY_NAME: Record<string, string> = { TimeoutError: "unreachable", AbortError: "cancelled" };

/** Whatever went wrong: `reason` is a word for programs, and `message` a sentence for players. */
export class Failure extends Error {
  override readonly name = "Failure";
  /** What the server or the browser said, for developers. */
  readonly detail: string;

  /** `code` is the HTTP status, or the code of a room's error, if the server gave one. */
  constructor(
    readonly reason: string,
    text?: string,
    readonly code?: number,
    options?: ErrorOptions,
  ) {
    super(sentenceFor(reason, text || reason), options);
    this.detail = text || (options?.cause as Error | undefined)?.message || reason;
  }

  /** Whether the server has said no, and would say so again. */
  get isFinal(): boolean {
    return this.code !== undefined && !PASSING_CODES.includes(this.code) && !PASSING_REASONS.includes(this.reason);
  }

  /** Whether it comes of having no sign-in, or a banned one. */
  get isSignedOut(): boolean {
    return this.reason === "unauthorized" || this.reason === "banned";
  }

  /** From anything that was thrown. */
  static of(cause: unknown): Failure {
    if (cause instanceof Failure) return cause;
    if (!(cause instanceof ServerError || cause instanceof MatchMakeError)) {
      const { name, message } = Object(cause) as Partial<Error>;
      return new Failure(REASONS_BY_NAME[`${name}`] ?? "error", message ?? `${cause}`, undefined, { cause });
    }
    const { code, message } = cause;
    const isPage = cause instanceof ServerError && typeof cause.data === "string";
    const isUnanswered = UNANSWERED_CODES.includes(code) ? !reasonIn(cause) : isPage ? code > 504 : !message;
    if (!(code >= 400) || isUnanswered) return new Failure("unreachable", "", undefined, { cause });
    if (isPage || STATUS_LINE.test(message))
      return new Failure(REASONS_BY_STATUS[code] ?? (code === 401 ? "unauthorized" : "error"), "", code, { cause });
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
    const implied = code === 401 ? "unauthorized" : text.startsWith("this account is banned") ? "banned" : "refused";
    const word = GONE_CODES.includes(code) ? "gone" : (reason ?? prefix ?? (code === 503 ? "unavailable" : implied));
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
