import { CloseCode, type Room } from "@colyseus/sdk";

const PING_MS = 3_000;
const MOST_UNANSWERED = 3;

/**
 * Drops a socket that is dead but has not closed, so that the room's usual recovery begins.
 * It pings because a lobby may have nothing to say, and counts pings rather than seconds because
 * a hidden tab's timers run late.
 */
export function dropWhenSilent(room: Room): void {
  let unanswered = 0;
  const timer = setInterval(() => {
    if (!room.connection.isOpen) unanswered = 0;
    else if (unanswered++ < MOST_UNANSWERED) room.ping(() => (unanswered = 0));
    else {
      unanswered = 0;
      // With this code alone, the SDK does not wait for the server to answer the close.
      room.connection.close(CloseCode.MAY_TRY_RECONNECT);
    }
  }, PING_MS);
  room.onLeave(() => clearInterval(timer));
}
