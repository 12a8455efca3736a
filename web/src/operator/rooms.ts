/** The lists of rooms, a page at a time. */

import { type OpenRoom, type Page, type Query, type SavedRoom, read } from "./api";
import { type Child, badge, button, empty, fill, form, h, note, submit, table } from "./dom";
import { ago, count, duration, shorten } from "./format";
import { asOfNow, unanswered, warning } from "./freshness";
import { type View, address, explain, pager, roomLink } from "./view";

const PATIENCE_MS = 3500;

const KINDS: Record<string, [label: string, meaning: string]> = {
  open: ["Open", "Plain rooms, and durable rooms that someone is watching. Newest first."],
  playing: ["Playing", "Durable rooms in memory, watched or not. Each is past its last commit."],
  sleeping: [
    "Sleeping",
    "Durable rooms that wait in the database until they are due. Opening one wakes it, and " +
      "shows it as it is now.",
  ],
  overdue: [
    "Overdue",
    "The sleeping rooms that are furthest past their due time. Their players are served at " +
      "once, but others see their effects late.",
  ],
  paused: ["Paused", "Durable rooms that a fault has stopped at their last good tick."],
  finished: ["Finished", "Durable rooms that have ended, until they are pruned."],
};

export function openBadges(room: OpenRoom): HTMLElement {
  const marks = [
    room.stage,
    room.durable && "durable",
    room.locked && "locked",
    room.private && "private",
  ];
  return h("span", {}, ...marks.map((mark) => mark && badge(mark)));
}

function openTable({ rooms }: Page<OpenRoom>): Child {
  const row = (room: OpenRoom) => [
    roomLink(room.id),
    room.type,
    openBadges(room),
    count(room.clients) + (room.maxClients ? ` of ${count(room.maxClients)}` : ""),
    ago(room.createdMs, room.nowMs),
    h("code", {}, room.processId ?? ""),
  ];
  const headings = ["Room", "Type", "Status", "Clients", "Opened", "Process"];
  return rooms.length > 0 && table(headings, rooms.map(row));
}

export function lastCommit({ tick, tickTimeMs, nowMs }: SavedRoom): string {
  return `tick ${count(tick)}, ${ago(tickTimeMs, nowMs)}`;
}

export function due({ status, dueMs, nowMs }: SavedRoom): string {
  if (dueMs === null) return status === "sleeping" ? "at a command" : "";
  return dueMs > nowMs ? `in ${duration((dueMs - nowMs) / 1000)}` : ago(dueMs, nowMs);
}

function savedTable({ rooms }: Page<SavedRoom>): Child {
  const columns: Record<string, (room: SavedRoom) => Child> = {
    Room: (room) => roomLink(room.id),
    Status: (room) => badge(room.status),
    Type: (room) => room.type,
    Players: (room) => count(room.players),
    Clients: (room) => count(room.clients),
    "Last commit": lastCommit,
    Due: due,
    Fault: (room) => room.fault && h("code", {}, shorten(room.fault.cause, 50)),
    Options: (room) => h("code", {}, shorten(room.options, 60)),
  };
  const used = Object.entries(columns).filter(([, cell]) => rooms.some(cell));
  const rows = rooms.map((room) => used.map(([, cell]) => cell(room)));
  return rooms.length > 0 && table(used.map(([heading]) => heading), rows);
}

function extent({ total = 0, listed = total }: Page<unknown>): string {
  const rest = listed < total ? ` The newest ${count(listed)} are listed; find others by id.` : "";
  return total ? ` ${count(total)} in all.${rest}` : "";
}

/** A reading of the database that a view can do without. */
export function readSaved<Value>(
  path: string,
  query: Query,
): Promise<{ value?: Value; failure?: string }> {
  const answer = read<Value>(path, query).then(
    (value) => ({ value }),
    (error) => ({ failure: explain(error) }),
  );
  const late = new Promise<{ failure: string }>((giveUp) =>
    setTimeout(giveUp, PATIENCE_MS, { failure: "the database does not answer" }),
  );
  return Promise.race([answer, late]);
}

async function search(prefix: string, query: Query): Promise<Child[]> {
  const open = await read<Page<OpenRoom>>("live/rooms", { id: prefix });
  const isPlain = open.rooms.some((room) => !room.durable);
  const saved = await readSaved<Page<SavedRoom>>("rooms", query);
  const found = [
    saved.value && savedTable(saved.value),
    (isPlain || !saved.value?.rooms.length) && openTable(open),
  ].filter(Boolean);
  return [
    note("A durable room is found by the start of its id, and a plain room by all of it."),
    unanswered(open.silent),
    saved.failure && warning(`Only open rooms were searched: ${saved.failure}.`),
    ...(found.length ? found : [!saved.failure && empty(`No room matches “${prefix}”.`)]),
    pager("rooms", { prefix }, query, saved.value?.next ?? null),
  ];
}

async function browse(status: string, query: Query): Promise<Child[]> {
  const page = await read<Page<OpenRoom & SavedRoom>>(
    status === "open" ? "live/rooms" : "rooms",
    query,
  );
  const [label, meaning] = KINDS[status];
  return [
    note(meaning, extent(page)),
    unanswered(page.silent),
    (status === "open" ? openTable : savedTable)(page) ||
      empty(`No room is ${label.toLowerCase()}.`),
    pager("rooms", { status }, query, page.next),
  ];
}

export const rooms: View = async (root, query) => {
  const prefix = String(query.prefix ?? "");
  const status = Object.hasOwn(KINDS, query.status) ? String(query.status) : "open";
  const tabs = Object.entries(KINDS).map(([kind, [label]]) => {
    const ariaCurrent = !prefix && kind === status ? "page" : null;
    return h("a", { href: address("rooms", { status: kind }), ariaCurrent }, label);
  });
  const id = h("input", {
    type: "search",
    value: prefix,
    placeholder: "Room id",
    ariaLabel: "Room id",
  });
  const find = () =>
    (location.hash = address("rooms", id.value.trim() ? { prefix: id.value.trim() } : {}));
  const again = button("Refresh", () => dispatchEvent(new Event("hashchange")));
  const tools = h(
    "div",
    { className: "tools" },
    h("nav", {}, ...tabs),
    form(find, id, submit("Find"), again),
  );
  fill(root, h("h1", {}, "Rooms"), tools);
  const found = await (prefix ? search(prefix, query) : browse(status, query));
  root.append(h("div", {}, ...found, asOfNow()));
};
