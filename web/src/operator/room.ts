/** One room, live: its facts, its clients and its state. */

import { type Occupant, type OpenRoom, type Query, type SavedRoom, read } from "./api";
import { type Child, badge, card, fill, h, note, refresh, table } from "./dom";
import { cause, people, remedies } from "./faults";
import { ago, count, duration, oneLine, pretty } from "./format";
import { due, lastCommit, openBadges } from "./rooms";
import { type View, address, pager, poll } from "./view";

interface Seat {
  sessionId: string;
  phase: string;
  account: string | null;
  address: string;
  player: string | null;
}

interface Live {
  open:
    (OpenRoom & { metadata: unknown; state: unknown; seats: Seat[]; next: Query | null }) | null;
  run: { tick: number; secondsBehind: number; state: unknown } | null;
}

type Saved = (SavedRoom & { seated: Occupant[]; state: unknown }) | null;

/** An unwatched room plays once a second, so that much is not behind. */
const isBehind = (run: Live["run"]) => Boolean(run && run.secondsBehind > 1);

function facts({ open, run }: Live, saved: Saved): Child[] {
  const rows: Record<string, Child> = {
    Type: saved?.type ?? open?.type,
    Status: saved ? badge(isBehind(run) ? "catching_up" : run ? "playing" : saved.status) : open && openBadges(open),
    Opened: !saved && open && ago(open.createdMs),
    Process: open?.processId && h("code", {}, open.processId),
    Metadata: open?.metadata != null && h("code", {}, oneLine(open.metadata)),
    Options: saved && h("code", {}, saved.options),
    Tick: run && count(run.tick),
    Behind: run && isBehind(run) && duration(run.secondsBehind),
    "Last commit": saved && lastCommit(saved),
    Due: saved && !run && due(saved),
    Players: saved && (saved.seated.length ? people(saved.seated) : "none"),
    Owner: saved?.owner && h("code", {}, saved.owner),
  };
  const known = Object.entries(rows).filter(([, value]) => value);
  return known.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]);
}

function clients({ open }: Live, query: Query): Child[] {
  if (!open?.seats.length) return [note("Nobody is connected.")];
  const row = (seat: Seat) => [
    h("code", {}, seat.sessionId),
    badge(seat.phase),
    seat.player === "" ? "watching" : h("code", {}, seat.player ?? seat.account ?? "no account"),
    seat.address,
  ];
  const headings = ["Session", "Seat", open.durable ? "Player" : "Account", "Address"];
  return [table(headings, open.seats.map(row)), pager("room", { id: open.id }, query, open.next)];
}

function state({ open, run }: Live, saved: Saved): [source: string, text: string] {
  if (run) return [isBehind(run) ? "Still catching up." : "Live, from memory.", pretty(run.state)];
  if (saved?.state != null) {
    const stopped = saved.status === "paused" || saved.status === "finished";
    const doubt = stopped ? "" : " It could not be woken just now, so it is further on than this.";
    return [`From its last commit.${doubt}`, pretty(saved.state)];
  }
  if (open?.state != null)
    return ["Live, with the fields that clients do not see.", pretty(open.state)];
  return ["This room has no state.", ""];
}

function faultCard(saved: Saved): Child {
  if (!saved?.fault) return null;
  const { fault, status } = saved;
  const title = status === "paused" ? "Paused" : "Ended by a fault";
  const which = note(`Before tick ${count(fault.tick)}`, fault.id && `, by fault ${fault.id}`, ".");
  return card(title, which, ...cause(fault, true), ...remedies(fault));
}

export const room: View = async (root, query, closed) => {
  const id = String(query.id ?? "");
  const [summary, seats, fault] = [h("dl", { className: "facts" }), h("div"), h("div")];
  const [source, json, gone] = [note(), h("pre", { className: "state", tabIndex: 0 }), note()];
  const left = h("div", {}, card("Room", summary), card("Clients", seats));
  const columns = h(
    "div",
    { className: "columns", hidden: true },
    left,
    card("State", source, json),
  );
  const join = h(
    "a",
    { href: address("playground", { id }), className: "button" },
    "Join in the playground",
  );
  const title = h("div", { className: "tools" }, h("h1", { className: "id" }, id), join);
  fill(root, title, gone, fault, columns);

  await poll(closed, async () => {
    const [live, saved] = await Promise.all([
      read<Live>("live/room", query),
      read<Saved>("room", { id }),
    ]);
    const exists = Boolean(live.open ?? saved);
    join.hidden = !(live.open || (saved && saved.status !== "finished"));
    refresh(gone, exists ? "" : "There is no room with this id now.");
    if (!exists) return;
    columns.hidden = false;
    refresh(fault, faultCard(saved));
    refresh(summary, ...facts(live, saved));
    refresh(seats, ...clients(live, query));
    const [from, text] = state(live, saved);
    refresh(source, from);
    refresh(json, text);
  });
};
