/**
 * The seats that this browser has taken, kept so that a link opened again finds its own. A seat
 * whose tab is still open is left alone, which lets two tabs play each other.
 */

import type { Room } from "@colyseus/sdk";

import { browserStorage, tabStorage } from "../storage";

const PREFIX = "lanes.seat.";
const OWN_SEAT = "lanes.ownSeat";
/** Longer than any room lives. */
const KEPT_MS = 3_600_000;

interface Seat {
  token: string;
  savedAt: number;
  vacated: boolean;
}

function savedSeats(prefix: string): (Seat & { key: string })[] {
  const keys = Object.keys(browserStorage).filter((key) => key.startsWith(prefix));
  return keys.map((key) => ({ key, ...JSON.parse(browserStorage[key]!) }));
}

export function rememberSeat(room: Room): void {
  for (const { key, savedAt } of savedSeats(PREFIX)) {
    if (Date.now() - savedAt > KEPT_MS) delete browserStorage[key];
  }
  const key = (tabStorage[OWN_SEAT] = `${PREFIX}${room.roomId}.${room.sessionId}`);
  function save(vacated: boolean): void {
    const seat: Seat = { token: room.reconnectionToken, savedAt: Date.now(), vacated };
    browserStorage[key] = JSON.stringify(seat);
  }
  const vacate = () => save(true);
  const left = new Promise((resolve) => room.onLeave(resolve));

  save(false);
  // The SDK takes its new token just after it announces the reconnection.
  room.onReconnect(() => queueMicrotask(() => save(false)));
  addEventListener("pagehide", vacate);
  void left.then(() => removeEventListener("pagehide", vacate));
  navigator.locks?.request(key, () => left).catch(() => {});
}

/** The reconnection tokens of a room's seats that no tab holds: this tab's own, then the newest. */
export async function vacantSeats(roomId: string): Promise<string[]> {
  const isOwn = ({ key }: { key: string }) => key === tabStorage[OWN_SEAT];
  // A lock ends however its tab does, but only HTTPS and localhost have locks.
  const locks = await navigator.locks?.query().catch(() => undefined);
  return savedSeats(`${PREFIX}${roomId}.`)
    .filter((seat) => (locks ? !locks.held?.some(({ name }) => name === seat.key) : seat.vacated || isOwn(seat)))
    .sort((one, other) => Number(isOwn(other)) - Number(isOwn(one)) || other.savedAt - one.savedAt)
    .map(({ token }) => token);
}
