import { MatchMakeError, ServerError } from "@colyseus/sdk";
import { expect, test } from "vitest";

import { Failure } from ".";

const UNREACHABLE = ["unreachable", "The server cannot be reached. Try again in a moment.", false];
const fromRoute = (code: number, reason: string, text: string) => new ServerError(code, text, { data: { reason } });

test.each([
  [fromRoute(409, "not_enough", "that takes 50 gold"), ["not_enough", "That takes 50 gold.", true]],
  [fromRoute(401, "unauthorized", "send the token"), ["unauthorized", "You are signed out. Sign in to go on.", true]],
  [fromRoute(502, "provider_failed", "no answer"), ["provider_failed", "No answer.", true]],
  [fromRoute(503, "unavailable", "try again"), ["unavailable", "Try again.", false]],
  [new MatchMakeError("too_low: it takes level 5", 526), ["too_low", "It takes level 5.", true]],
  [new MatchMakeError("busy: the room is moving", 526), ["busy", "The room is moving.", false]],
  [new MatchMakeError("no_such_room: there is none", 522), ["gone", "That game has ended, or has no place for you.", true]],
  [new MatchMakeError("Failed to fetch", undefined as never), UNREACHABLE],
  [new MatchMakeError("fetch failed", "ECONNREFUSED" as never), UNREACHABLE],
  [new MatchMakeError("Bad Gateway", 502), UNREACHABLE],
  [new MatchMakeError("", 1006), UNREACHABLE],
  [new DOMException("signal timed out", "TimeoutError"), UNREACHABLE],
])("%s", (error, expected) => {
  const { reason, message, isFinal } = Failure.of(error);
  expect([reason, message, isFinal]).toEqual(expected);
});
