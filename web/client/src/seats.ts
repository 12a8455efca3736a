/**
 * The seats that this browser has taken, kept so that a link opened again finds its own. A seat
 * whose tab is still open is left alone, which lets two tabs play each other.
 */

import type { Room } from "@colyseus/sdk";

import { openStorage } from "./storage.js";

const PREFIX = "relica.seat.";
const OWN_SEAT = "relica.ownSeat";
const KEPT_MS = 86_400_000;

interface Seat {
  token: string;
  savedAt: number;
  vacated: boolean;
}

function savedSeats(prefix: string): (Seat & { key: string })[] {
  const storage = openStorage("localStorage");
  const keys = Object.keys(storage).filter((key) => key.startsWith(prefix));
  return keys.map((key) => ({ key, ...JSON.parse(storage[key]!) }));
}

/** Marks the seat as this tab's. Returns a function that forgets it. */
export function rememberSeat(room: Room): () => void {
  const storage = openStorage("localStorage");
  for (const { key, savedAt } of savedSeats(PREFIX)) {
    if (Date.now() - savedAt > KEPT_MS) delete storage[key];
  }
  const key = (openStorage("sessionStorage")[OWN_SEAT] = `${PREFIX}${room.roomId}.${room.sessionId}`);
  function save(vacated: boolean): void {
    const seat: Seat = { token: room.reconnectionToken, savedAt: Date.now(), vacated };
    storage[key] = JSON.stringify(seat);
  }
  const vacate = () => save(true);
  let unlock = () => {};
  const forgotten = new Promise<void>((resolve) => (unlock = resolve));

  save(false);
  globalThis.addEventListener?.("pagehide", vacate);
  globalThis.navigator?.locks?.request(key, () => forgotten).catch(() => {});
  return () => {
    globalThis.removeEventListener?.("pagehide", vacate);
    delete storage[key];
    unlock();
  };
}

/** The reconnection tokens of a room's seats that no tab holds: this tab's own, then the newest. */
export async function vacantSeats(roomId: string): Promise<string[]> {
  const isOwn = ({ key }: { key: string }) => key === openStorage("sessionStorage")[OWN_SEAT];
  // A lock ends however its tab does, but only HTTPS and localhost have locks.
  const locks = await globalThis.navigator?.locks?.query().catch(() => undefined);
  return savedSeats(`${PREFIX}${roomId}.`)
    .filter((seat) => (locks ? !locks.held?.some(({ name }) => name === seat.key) : seat.vacated || isOwn(seat)))
    .sort((one, other) => Number(isOwn(other)) - Number(isOwn(one)) || other.savedAt - one.savedAt)
    .map(({ token }) => token);
}
