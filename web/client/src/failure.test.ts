import { MatchMakeError, ServerError } from "@colyseus/sdk";
import { expect, test } from "vitest";

import { Failure } from ".";

const UNREACHABLE = ["unreachable", "The server cannot be reached. Try again in a moment.", false];
const UNAVAILABLE = ["unavailable", "The server cannot do that just now. Try again in a moment.", false];
const MISHAP = "Something went wrong. Try again, or reload the page.";
const fromProxy = (code: number, text: string) => new ServerError(code, text, { data: "<html>nginx</html>" });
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
  [fromProxy(502, "Bad Gateway"), UNREACHABLE],
  [fromProxy(522, ""), UNREACHABLE],
  [fromProxy(413, ""), ["too_large", "That is too much to send at once.", true]],
  [fromProxy(503, "Service Temporarily Unavailable"), UNAVAILABLE],
  [new MatchMakeError("Service Temporarily Unavailable", 503), UNAVAILABLE],
  [new MatchMakeError("Not Allowed", 405), ["error", MISHAP, true]],
  [new MatchMakeError("room type 'mine' is not defined", 520), ["refused", MISHAP, true]],
  [new MatchMakeError("the server failed; its log has the cause", 526), ["refused", MISHAP, true]],
  [new MatchMakeError("this account is banned: <b>ots", 403), ["banned", "This account is banned: <b>ots.", true]],
  [fromRoute(500, "internal", "the server failed; its log has the cause"), ["internal", MISHAP, false]],
  [fromRoute(503, "unavailable", "the database is unavailable; try again shortly"), UNAVAILABLE],
  [fromRoute(404, "not_found", "404: Not Found"), ["not_found", "That could not be found.", true]],
  [fromRoute(400, "invalid", "Expected `int` >= 1 - at `$.count`"), ["invalid", "That was not accepted. Check it, and try again.", true]],
  [fromRoute(400, "invalid", "the email should look like name@example.com"), ["invalid", "The email should look like name@example.com.", true]],
  [fromRoute(409, "constructor", "you need 3 tokens/day"), ["constructor", "You need 3 tokens/day.", true]],
  [new TypeError("Cannot read properties of null"), ["error", MISHAP, false]],
  [new DOMException("signal timed out", "TimeoutError"), UNREACHABLE],
])("%s", (error, expected) => {
  const { reason, message, isFinal } = Failure.of(error);
  expect([reason, message, isFinal]).toEqual(expected);
});

test("what a player is spared is kept for developers", () => {
  const errors = [fromRoute(401, "unauthorized", "send the token"), new MatchMakeError("Failed to fetch", undefined as never)];
  expect(errors.map((error) => Failure.of(error).detail)).toEqual(["send the token", "Failed to fetch"]);
});
