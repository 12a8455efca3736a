/** Resume and End, for all the rooms of a fault or for one. */

import { confirmAction } from "./action";
import { type Fault, read } from "./api";
import { type Child, button, h } from "./dom";
import { count, counted } from "./format";
import { explain, playerLink, trouble } from "./view";

const STUCK_SHOWN = 5;

/** The rooms as they are shown: `room` alone, or all that the fault had paused by `pausedMs`. */
export interface Target extends Pick<Fault, "id" | "pausedMs"> {
  rooms: number;
  players: number;
  homes?: number;
  room?: string;
}

interface Foresight {
  tried: number;
  homes: number;
  stuck: { room: string; player: string; why: string; traded: string[] }[];
}

function request({ id, pausedMs, rooms, room = "" }: Target) {
  return { fault: id, untilMs: pausedMs, rooms, room };
}

function which({ room, rooms }: Target): string {
  return room ? `room ${room}` : counted(rooms, "room");
}

function resume(target: Target, progress: Child) {
  return confirmAction({
    kind: "resume",
    title: `Resume ${which(target)}?`,
    verb: "Resume",
    consequences: [
      `Play goes on from the last good tick, and the pause is paid for ${counted(target.players, "player")}.`,
      "If the cause is still there, a room is paused again, and nothing is lost.",
      ...(progress ? [progress] : []),
    ],
    request: request(target),
  });
}

function losses({ stuck }: Foresight, limit: number): HTMLElement {
  const loss = ({ player, why, traded }: Foresight["stuck"][0]) =>
    h(
      "li",
      {},
      playerLink(player),
      `: ${why}. Traded in this room: ${traded.join(", ") || "nothing on record"}.`,
    );
  return h("ul", { className: "losses" }, ...stuck.slice(0, limit).map(loss));
}

function outlook(target: Target, seen: Foresight): Node | string {
  const tried = target.room ? "" : `Tried in ${count(seen.tried)} of ${which(target)}: `;
  const stuck = counted(seen.stuck.length, "player");
  if (!seen.tried) return "Leaving could not be tried beforehand.";
  if (!seen.stuck.length) {
    return `${tried}${tried ? "every" : "Every"} player can leave, if the database takes what that pays.`;
  }
  const text = target.room
    ? `${stuck} cannot leave, and will lose the seat with nothing given back:`
    : `${tried}${stuck} cannot leave. Such rooms stay paused.`;
  return h("span", {}, h("b", {}, text), losses(seen, target.room ? Infinity : STUCK_SHOWN));
}

async function end(target: Target, progress: Child) {
  const seen = await read<Foresight>("faults/ending", { id: target.id, room: target.room ?? "" });
  const homes = target.homes ?? seen.homes;
  const erased = `This erases ${counted(homes, "persistent room")}, and all that was built there.`;
  return confirmAction({
    kind: "end",
    title: `End ${which(target)}?`,
    verb: "End",
    danger: true,
    consequences: [
      `${counted(target.players, "player")} will leave at the last good tick. This cannot be undone.`,
      "They keep all that was paid until then, and get what the game gives back for leaving.",
      "They lose the time since the pause, which a fix or Resume would pay.",
      ...(homes ? [h("b", {}, erased)] : []),
      outlook(target, seen),
      ...(progress ? [progress] : []),
    ],
    request: {
      ...request(target),
      erase: homes > 0,
      strand: target.room ? seen.stuck.map(({ player }) => player) : [],
    },
  });
}

/** `progress` stays in the dialog while the work goes on, for the caller to keep up to date. */
export function remedies(target: () => Target, progress?: Child): HTMLElement {
  let isAsking = false;
  const ask = (dialog: typeof end) => async () => {
    if (isAsking) return;
    isAsking = true;
    await dialog(target(), progress).catch((error) => (trouble.textContent = explain(error)));
    isAsking = false;
  };
  return h("div", { className: "remedies" }, button("Resume", ask(resume)), button("End", ask(end)));
}
