/** What a player reads of a failure, in place of words that are meant for programmers. */

const MISHAP = "Something went wrong. Try again, or reload the page.";
const MISUNDERSTOOD = "The game did not understand that. Reload the page and try again.";
const NO_ENTRY = "The game could not let you in. Try again.";
const UNAVAILABLE = "The server cannot do that just now. Try again in a moment.";

/** Only Relica and this package give these reasons. */
const ALWAYS: Record<string, string> = {
  unreachable: "The server cannot be reached. Try again in a moment.",
  cancelled: "You stopped waiting for the server. You can try again.",
  unauthorized: "You are signed out. Sign in to go on.",
  gone: "That game has ended, or has no place for you.",
  error: MISHAP,
  internal: MISHAP,
  not_configured: "This server is not set up for that.",
  needs_other_version: UNAVAILABLE,
  too_many_sockets: "Too many games are open from here. Close some, and try again.",
  ...each(["invalid_payload", "bad_payload", "no_handler", "unknown_command", "key_reused"], MISUNDERSTOOD),
  ...each(["no_ticket", "bad_ticket", "expired_ticket", "used_ticket", "wrong_room"], NO_ENTRY),
};

/** A game refuses with these reasons too, so their own text stands unless it is `TECHNICAL`. */
const IF_TECHNICAL: Record<string, string> = {
  invalid: "That was not accepted. Check it, and try again.",
  too_large: "That is too much to send at once.",
  rate_limited: "That was too many tries. Wait a minute, and try again.",
  forbidden: "You are not allowed to do that.",
  not_found: "That could not be found.",
  no_open_room: "No game is open just now.",
  ...each(["unavailable", "busy", "timeout"], UNAVAILABLE),
  ...each(["refused", "matchmaking", "closed"], MISHAP),
};

const TECHNICAL = new RegExp(
  [
    /[`<>{}]|\w_\w|\b[a-z]+[A-Z]|\w\/\w+\/|\s\/\w|^\d{3}\b|\b(JSON|HTTP|SDK|WebSocket)\b/,
    /\b(payload|bytes?|cursor|offset|database|server process|join options?|room type|matchmaking)\b/,
    /\b(the body|its log|the setting|referrer|from this address|a second$)|^bad \w+( \w+)?: |^handling '/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

export function sentenceFor(reason: string, text: string): string {
  if (Object.hasOwn(ALWAYS, reason)) return ALWAYS[reason]!;
  if (Object.hasOwn(IF_TECHNICAL, reason) && (text === reason || TECHNICAL.test(text))) return IF_TECHNICAL[reason]!;
  const words = text === reason ? reason.replaceAll("_", " ") : text;
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}${/[.!?]$/.test(words) ? "" : "."}`;
}

function each(reasons: string[], sentence: string): Record<string, string> {
  return Object.fromEntries(reasons.map((reason) => [reason, sentence]));
}
