/** One room, live: its facts, its clients and its state. */

import { type Occupant, type OpenRoom, type Query, type SavedRoom, read } from "./api";
import { closeButton, kickButton } from "./clients";
import { type Child, badge, card, fill, h, note, refresh } from "./dom";
import { commands, facts, fold, nextStep, people } from "./faults";
import { ago, clockTime, count, duration, moment, oneLine, pretty } from "./format";
import { follow, unanswered, warning } from "./freshness";
import { ledger } from "./paged";
import { remedies } from "./remedies";
import { due, lastCommit, openBadges, readSaved } from "./rooms";
import { type View, address, pager, playerLink } from "./view";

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
  run: { tick: number; secondsBehind: number; state: unknown; isCutOff: boolean } | null;
  silent: string[];
}

type Saved = (SavedRoom & { seated: Occupant[]; state: unknown }) | null;

/** An unwatched room plays once a second, so that much is not behind. */
const isBehind = (run: Live["run"]) => Boolean(run && run.secondsBehind > 1);

function status({ open, run }: Live, saved: Saved): Child {
  if (run?.isCutOff) return badge("waiting_for_the_database");
  if (run) return badge(isBehind(run) ? "catching_up" : "playing");
  return saved ? badge(saved.status) : open && openBadges(open);
}

function summarise(live: Live, saved: Saved): Child[] {
  const { open, run } = live;
  return facts({
    Type: saved?.type ?? open?.type,
    Status: status(live, saved),
    Opened: open && !open.durable && ago(open.createdMs, open.nowMs),
    Process: open?.processId && h("code", {}, open.processId),
    Metadata: open?.metadata != null && h("code", {}, oneLine(open.metadata)),
    Options: saved && h("code", {}, saved.options),
    Tick: run && count(run.tick),
    Behind: run && isBehind(run) && duration(run.secondsBehind),
    "Last commit": saved && lastCommit(saved),
    Due: saved && !run && due(saved),
    Players: saved && (saved.seated.length ? people(saved.seated) : "none"),
    Owner: saved?.owner && h("code", {}, saved.owner),
  });
}

function who({ player, account }: Seat): Child {
  const id = player || account;
  return h("span", {}, player === "" && "watching ", id ? playerLink(id) : player === null && "no account");
}

function clients({ open }: Live, query: Query): Child[] {
  if (!open?.seats.length) return [note("Nobody is connected.")];
  const row = (seat: Seat) => [
    [who(seat), h("small", {}, seat.address)],
    [h("code", {}, seat.sessionId), " ", badge(seat.phase)],
    kickButton(open, seat.sessionId),
  ];
  const headings = [open.durable ? "Player" : "Account", "Session", ""];
  return [ledger(headings, open.seats.map(row)), pager("room", { id: open.id }, query, open.next)];
}

function state({ open, run }: Live, saved: Saved): [source: string, text: string] {
  if (run?.isCutOff) return ["From memory. Its last seconds are not yet saved.", pretty(run.state)];
  if (run) return [isBehind(run) ? "Still catching up." : "Live, from memory.", pretty(run.state)];
  if (saved?.state != null) {
    const stopped = saved.status === "paused" || saved.status === "finished";
    const doubt = stopped ? "" : " It could not be woken just now, so it is further on than this.";
    return [`From its last commit.${doubt}`, pretty(saved.state)];
  }
  if (open?.state != null)
    return ["Live, with the fields that clients do not see.", pretty(open.state)];
  return [open?.durable ? "Its state could not be read." : "This room has no state.", ""];
}

function faultCard(saved: Saved, buttons: HTMLElement): Child {
  if (!saved?.fault) return null;
  const { fault } = saved;
  const isPaused = saved.status === "paused";
  const when = fault.pausedMs ? `, on ${moment(fault.pausedMs)}` : "";
  const link = h("a", { href: address("paused") }, `fault ${fault.id}`);
  return card(
    isPaused ? "Paused" : "Ended by a fault",
    note(`Stopped before tick ${count(fault.tick)}${when}`, fault.id && ", by ", fault.id && link, "."),
    h("p", { className: "cause" }, fault.cause),
    isPaused && nextStep(fault),
    isPaused && buttons,
    fold("Traceback", true, h("pre", { tabIndex: 0 }, fault.error)),
    ...commands(fault, isPaused),
  );
}

export const room: View = async (root, query, closed) => {
  const id = String(query.id ?? "");
  const [summary, seats, fault] = [h("dl", { className: "facts" }), h("div"), h("div")];
  const [source, json, notices] = [note(), h("pre", { className: "state", tabIndex: 0 }), h("div")];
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
  const closing = h("span");
  const tools = h("div", { className: "remedies", hidden: true }, closing, join);
  const title = h("div", { className: "tools" }, h("h1", { className: "id" }, id), tools);
  fill(root, title, notices, fault, columns);
  let latest: Saved = null;
  let seenMs: number | undefined;
  let shownFault = "";
  let openedMs: number | undefined;

  const target = () => ({
    ...(latest?.fault ?? { id: "", pausedMs: 0 }),
    room: id,
    rooms: 1,
    players: latest?.seated.length ?? 0,
  });

  function showAbsence(doubt: string | undefined): void {
    const last = seenMs ? ` Its state is as it was at ${clockTime(seenMs)}.` : "";
    const gone = seenMs ? "This room has closed." : "There is no room with this id now.";
    refresh(notices, warning(doubt ? `This room cannot be found just now: ${doubt}.` : gone, last));
    refresh(summary, ...facts({ Status: badge(doubt ? "unknown" : "closed") }));
    refresh(seats, note(doubt ? "Not known." : "Nobody is connected."));
    refresh(source, "As last seen.");
    fill(fault, (shownFault = ""));
  }

  let wasPlain = false;
  await follow(root, closed, async () => {
    const live = await read<Live>("live/room", query);
    if (live.open ?? live.run) wasPlain = live.open?.durable === false;
    const { value: saved = null, failure = "" } = wasPlain ? {} : await readSaved<Saved>("room", { id });
    const exists = Boolean(live.open ?? live.run ?? saved);
    tools.hidden = !exists || saved?.status === "finished";
    columns.classList.toggle("gone", !exists);
    if (!exists) return showAbsence(failure || (live.silent[0] && "a process does not answer"));
    [latest, seenMs, columns.hidden] = [saved, Date.now(), false];
    refresh(
      notices,
      failure && warning(`Only what is in memory is shown: ${failure}.`),
      !live.open && unanswered(live.silent),
    );
    // A later room may have the same id, and the button closes only the one that it was made for.
    if (live.open?.createdMs !== openedMs) fill(closing, live.open && closeButton(live.open));
    openedMs = live.open?.createdMs;
    const thisFault = saved?.fault ? oneLine([saved.status, saved.fault]) : "";
    if (thisFault !== shownFault) fill(fault, faultCard(saved, remedies(target)));
    shownFault = thisFault;
    refresh(summary, ...summarise(live, saved));
    refresh(seats, ...clients(live, query));
    const [from, text] = state(live, saved);
    refresh(source, from);
    refresh(json, text);
  });
};
