/** Buttons for a room's page, which keeps itself fresh. */

import { actionButton } from "./action";

interface Target {
  id: string;
  type: string;
  durable: boolean;
  createdMs: number;
}

export function kickButton(room: Target, session: string): HTMLElement {
  const consequences = [
    `It is disconnected from the ${room.type} room ${room.id}, and does not reconnect by itself.`,
    room.durable ? "Its player keeps the seat, and the room plays on." : "It loses its seat.",
    "It may join again. To keep someone out, ban the account.",
  ];
  const spec = { kind: "kick", title: `Kick client ${session}?`, verb: "Kick", danger: true };
  const request = { room: room.id, session };
  return actionButton("Kick", { ...spec, consequences, request }, () => {});
}

/** A durable room is not closed: it ends by its own rules. */
export function closeButton(room: Target): HTMLElement | null {
  if (room.durable) return null;
  const consequences = [
    `Every client of this ${room.type} room is disconnected, and its leave and dispose hooks run.`,
    "Whatever the room has not saved is lost.",
  ];
  const spec = { kind: "close", title: `Close room ${room.id}?`, verb: "Close room", danger: true };
  const request = { room: room.id, createdMs: room.createdMs };
  return actionButton("Close room", { ...spec, consequences, request }, () => {});
}
