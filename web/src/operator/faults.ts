/** Why rooms are paused, who is waiting in them, and what to run. */

import { type Fault, type Occupant, read } from "./api";
import { type Child, empty, fill, h, note } from "./dom";
import { count, counted } from "./format";
import { type View, roomLink } from "./view";

interface SharedFault extends Fault {
  list: string;
  rooms: number;
  players: number;
  examples: { id: string; seated: Occupant[] }[];
}

export function people(seated: Occupant[]): HTMLElement {
  const person = ({ id, account, name, email }: Occupant) =>
    h(
      "li",
      {},
      h("code", {}, id),
      name && h("bdi", {}, name),
      email && h("bdi", {}, email),
      h("small", {}, `account ${account}`),
    );
  return h("ul", { className: "people" }, ...seated.map(person));
}

function command(purpose: string, text: string | null): Child[] {
  return text ? [note(purpose), h("pre", { className: "command" }, text)] : [];
}

export function cause(fault: Fault, open: boolean): Child[] {
  return [
    h("p", { className: "cause" }, fault.cause),
    h("details", { open }, h("summary", {}, "Traceback"), h("pre", {}, fault.error)),
  ];
}

export function remedies(fault: Fault): Child[] {
  return [
    ...command("In the server's folder, to raise it again:", fault.replay),
    ...command("To try again now, as every start of a server does:", fault.resume),
    ...command("To give up. Players leave, and the time since the pause is not paid:", fault.end),
  ];
}

function report(fault: SharedFault): HTMLElement {
  const extent = `${counted(fault.rooms, "room")}, ${counted(fault.players, "player")}`;
  const rooms = fault.examples.flatMap(({ id, seated }) => [
    h("dt", {}, roomLink(id)),
    h("dd", {}, people(seated)),
  ]);
  const rest = fault.rooms - fault.examples.length;
  return h(
    "section",
    { className: "card", ariaLabel: `Fault ${fault.id}` },
    h("h2", {}, `Fault ${fault.id}`, h("small", {}, extent)),
    ...cause(fault, false),
    h("dl", { className: "facts waiting" }, ...rooms),
    ...command(`To list the other ${count(rest)} too:`, rest > 0 ? fault.list : null),
    ...remedies(fault),
  );
}

export const paused: View = async (root) => {
  const { faults, more } = await read<{ faults: SharedFault[]; more: boolean }>("faults");
  fill(
    root,
    h("h1", {}, "Paused"),
    note(
      "Durable rooms that a fault has stopped at their last good tick. Nothing is lost: ship a " +
        "fix or roll back, and they play on and are paid for the time between.",
    ),
    ...(faults.length ? faults.map(report) : [empty("No room is paused.")]),
    more && note("These are the commonest faults. ", h("code", {}, "relica rooms list"), " has all."),
  );
};
