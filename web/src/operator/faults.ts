/** Faults by their cause: what each has stopped, whom it has met, and what to do next. */

import "./faults.css";

import { type Fault, type Occupant, type Query, read } from "./api";
import { type Child, card, empty, fill, h, note, refresh, table } from "./dom";
import { count, counted, moment } from "./format";
import { asOfNow, follow } from "./freshness";
import { remedies } from "./remedies";
import { type View, address, pager, playerLink, roomLink } from "./view";

interface SharedFault extends Fault {
  rooms: number;
  players: number;
  homes: number;
  times: number;
  firstMs: number;
  firstRelease: number | null;
  releases: { game: string; number: number; sinceMs: number | null; isLatest: boolean }[];
}

/** A cause that has no room paused now. `during` is "play" if it once had. */
interface Tally extends Pick<Fault, "id" | "cause" | "error"> {
  during: string;
  roomType: string;
  roomId: string;
  firstRelease: number;
  lastRelease: number;
  firstMs: number;
  lastMs: number;
  times: number;
  accounts: number;
}

interface Board {
  nowMs: number;
  countedMs: number;
  causes: number;
  rooms: number;
  players: number;
  faults: SharedFault[];
  errors: Tally[];
  next: Query | null;
}

type Person = Omit<Occupant, "id"> & { id?: string };

export function people(seated: Person[]): HTMLElement {
  const person = ({ id, account, name, email }: Person) =>
    h("li", {}, playerLink(id ?? account), name && h("bdi", {}, name), email && h("bdi", {}, email));
  return h("ul", { className: "people" }, ...seated.map(person));
}

export function facts(rows: Record<string, Child>): Child[] {
  const known = Object.entries(rows).filter(([, value]) => value);
  return known.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]);
}

export function fold(title: string, open: boolean, ...children: Child[]): HTMLElement {
  return h("details", { open }, h("summary", {}, title), ...children);
}

export function commands({ replay, end }: Fault, isPaused: boolean): Child[] {
  const command = (purpose: string, text: string) => [
    note(purpose),
    h("pre", { className: "command" }, text),
  ];
  return [
    ...command("In the server's folder, to raise it again for a debugger:", replay),
    ...(isPaused && end ? command("To end, with a list of what each player gets:", end) : []),
  ];
}

export function nextStep({ cause }: Fault): HTMLElement {
  const advice = cause.startsWith("KeptCrashing:")
    ? "The game's code keeps killing its process here. Ship a fix, or roll back. Resume gives " +
      "each room one more try, which may kill a process again."
    : "Ship a fix or roll back, and play goes on by itself. If the cause lay outside the code, " +
      "such as a missing table, mend that and press Resume. End is the last resort.";
  return h("p", { className: "advice" }, h("b", {}, "Next: "), advice);
}

function releases({ releases, firstRelease }: SharedFault): string {
  const lines = releases.map(({ game, number, sinceMs, isLatest }) => {
    const since = sinceMs ? `, deployed ${moment(sinceMs)}` : "";
    return `${game} release ${number}${isLatest ? " (the latest)" : ""}${since}`;
  });
  const isOlder = firstRelease && releases.every(({ number }) => number > firstRelease);
  return [...lines, ...(isOlder ? [`first seen in release ${firstRelease}`] : [])].join("\n");
}

/** A card whose parts change one by one, so that an open traceback and the focus stay put. */
function faultCard<Item extends Pick<Fault, "id" | "cause" | "error">>(
  first: Item,
  parts: (item: Item) => { title: string; rows: Record<string, Child>; advice: Child },
  ...rest: Child[]
) {
  const [title, cause] = [h("h2"), h("p", { className: "cause" })];
  const [rows, advice, traceback] = [h("dl", { className: "facts" }), h("div"), h("pre")];
  traceback.tabIndex = 0;
  const element = h("section", { className: "card fault", ariaLabel: `Fault ${first.id}` });
  fill(element, title, cause, rows, advice, ...rest, fold("Traceback", false, traceback));
  function show(item: Item): void {
    const now = parts(item);
    refresh(title, now.title, h("small", {}, `fault ${item.id}`));
    refresh(cause, item.cause);
    refresh(rows, ...facts(now.rows));
    refresh(advice, now.advice);
    refresh(traceback, item.error);
  }
  return { element, show };
}

function pausedCard(first: SharedFault) {
  let latest = first;
  const [progress, terminal] = [h("span", { role: "status" }), h("div")];
  const tellProgress = (rooms: number) =>
    refresh(progress, `Paused by this fault now: ${counted(rooms, "room")}.`);
  const parts = (fault: SharedFault) => ({
    title: `${counted(fault.rooms, "room")} paused`,
    rows: {
      Players: affected(fault.id, "rooms", `${counted(fault.players, "player")} waiting`),
      Release: releases(fault),
      "First seen": fault.firstMs > 0 && moment(fault.firstMs),
      "Last seen": fault.pausedMs > 0 && moment(fault.pausedMs),
      Pauses: fault.times > fault.rooms && `${count(fault.times)} in all, with earlier tries`,
    },
    advice: nextStep(fault),
  });
  const buttons = remedies(() => latest, progress);
  const { element, show } = faultCard(first, parts, buttons, fold("Commands", false, terminal));
  return {
    element,
    show(fault: SharedFault) {
      show((latest = fault));
      refresh(terminal, ...commands(fault, true));
      tellProgress(fault.rooms);
    },
    onGone: () => tellProgress(0),
  };
}

function errorCard(first: Tally) {
  const shown = faultCard(first, (tally) => {
    const { firstRelease, lastRelease, roomType } = tally;
    const wasPause = tally.during === "play";
    const earlier = firstRelease && firstRelease < lastRelease && `, first seen in ${firstRelease}`;
    const advice = tally.during.startsWith("the job ")
      ? "The job is tried again by itself. One that runs out of attempts is listed under Jobs."
      : "What was being done failed, and no room is paused. Fix the line, and ship it.";
    return {
      title: wasPause ? `${counted(tally.times, "pause")}, now over` : counted(tally.times, "error"),
      rows: {
        In: wasPause ? roomType : tally.during + (roomType && ` of ${roomType}`),
        Players: tally.accounts > 0 && affected(tally.id, "accounts", counted(tally.accounts, "account")),
        Release: lastRelease > 0 && `${roomType} release ${lastRelease}${earlier || ""}`,
        "First seen": moment(tally.firstMs),
        "Last seen": moment(tally.lastMs),
        "A room": tally.roomId && roomLink(tally.roomId),
      },
      advice: !wasPause && h("p", { className: "advice" }, h("b", {}, "Next: "), advice),
    };
  });
  return { ...shown, onGone() {} };
}

function affected(id: string, of: "rooms" | "accounts", label: string): HTMLElement {
  return h("a", { href: address("paused", { id, of }) }, label);
}

/** Gives what shows a list of items in `parent`, with one lasting card for each id. */
function deck<Item extends { id: string }>(
  parent: HTMLElement,
  none: HTMLElement,
  make: (first: Item) => { element: HTMLElement; show(item: Item): void; onGone(): void },
) {
  const cards = new Map<string, ReturnType<typeof make>>();
  return (items: Item[]) => {
    for (const [id, each] of cards) if (!items.some((item) => item.id === id)) each.onGone();
    const wanted = items.map((item) => {
      const each = cards.get(item.id) ?? make(item);
      cards.set(item.id, each);
      each.show(item);
      return each.element;
    });
    if (!wanted.length) wanted.push(none);
    const { children } = parent;
    if (wanted.length !== children.length || wanted.some((one, at) => one !== children[at])) {
      fill(parent, ...wanted);
    }
  };
}

function total({ rooms, players, causes, faults, nowMs, countedMs }: Board): string {
  if (!rooms) return "";
  const extent = `${counted(rooms, "room")} with ${counted(players, "player")}`;
  const rest = causes > faults.length ? ` The ${faults.length} largest are shown.` : "";
  const age = Math.floor((nowMs - countedMs) / 1000);
  return (
    `${extent}, by ${counted(causes, "fault")}${age > 1 ? `, counted ${age} s ago` : ""}. ` +
    `Each waits at its last good tick, and nothing is lost.${rest}`
  );
}

async function whom(id: string, of: string, query: Query): Promise<Child[]> {
  const page = await read<{
    rooms?: { id: string; seated: Occupant[] }[];
    accounts?: Person[];
    next: Query | null;
  }>(`faults/${of}`, { id, after: query.after ?? "" });
  const rows = page.rooms?.map((room) => [roomLink(room.id), people(room.seated)]) ?? [];
  const list = page.accounts?.length
    ? card("Accounts that have met it", people(page.accounts))
    : rows.length > 0 && h("div", { className: "waiting" }, table(["Room", "Players"], rows));
  return [
    asOfNow(),
    list || empty(of === "rooms" ? "No room is paused by this fault now." : "None is on record."),
    pager("paused", { id, of }, query, page.next),
  ];
}

export const paused: View = async (root, query, closed) => {
  if (query.of === "rooms" || query.of === "accounts") {
    const back = h("a", { href: address("paused"), className: "button" }, "All faults");
    fill(root, h("div", { className: "tools" }, h("h1", {}, `Fault ${query.id ?? ""}`), back));
    root.append(h("div", {}, ...(await whom(String(query.id ?? ""), query.of, query))));
    return;
  }
  const [summary, pauses, errors, pages] = [note(), h("div"), h("div"), h("div")];
  const showPauses = deck(pauses, empty("No room is paused."), pausedCard);
  const showErrors = deck(errors, empty("None is on record."), errorCard);
  const heading = (text: string) => h("h2", { className: "section" }, text);
  fill(root, h("h1", {}, "Faults"), heading("Paused rooms"), summary, pauses);
  root.append(heading("Other errors, and earlier pauses"), errors, pages);
  let hasNext: boolean | undefined;
  await follow(root, closed, async () => {
    const board = await read<Board>("faults", { skip: query.skip ?? 0 });
    refresh(summary, total(board));
    showPauses(board.faults);
    showErrors(board.errors);
    if (hasNext !== Boolean(board.next)) fill(pages, pager("paused", {}, query, board.next));
    hasNext = Boolean(board.next);
  });
};
