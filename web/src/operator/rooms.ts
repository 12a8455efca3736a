/** The lists of rooms, a page at a time. */

import { type Fault, type OpenRoom, type Page, type Query, type SavedRoom, read } from "./api";
import { type Child, badge, button, fill, form, h, note, submit, table } from "./dom";
import { ago, count, shorten } from "./format";
import { type View, address, pager, roomLink } from "./view";

const KINDS: Record<string, [label: string, meaning: string]> = {
  open: ["Open", "Plain rooms, and durable rooms that someone is watching. Newest first."],
  playing: ["Playing", "Durable rooms that are being played, watched or not."],
  idle: ["Idle", "Durable rooms that wait in the database for a command."],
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
    ago(room.createdMs),
    h("code", {}, room.processId ?? ""),
  ];
  const headings = ["Room", "Type", "Status", "Clients", "Opened", "Process"];
  return rooms.length > 0 && table(headings, rooms.map(row));
}

function savedTable({ rooms }: Page<SavedRoom>): Child {
  const headings = [
    "Room",
    "Type",
    "Status",
    "Players",
    "Clients",
    "Tick",
    "Paid up to",
    "Options",
  ];
  const row = (room: SavedRoom) => [
    roomLink(room.id),
    room.type,
    badge(room.status),
    count(room.players),
    count(room.clients),
    count(room.tick),
    ago(room.tickTimeMs),
    h("code", {}, shorten(room.options, 60)),
  ];
  return rooms.length > 0 && table(headings, rooms.map(row));
}

function empty(text: string): HTMLElement {
  return h("p", { className: "card empty" }, text);
}

function extent({ total = 0, listed = total }: Page<unknown>): string {
  const rest = listed < total ? ` The newest ${count(listed)} are listed; find others by id.` : "";
  return total ? ` ${count(total)} in all.${rest}` : "";
}

async function search(prefix: string, query: Query): Promise<Child[]> {
  const [open, saved] = await Promise.all([
    read<Page<OpenRoom>>("live/rooms", { id: prefix }),
    read<Page<SavedRoom>>("rooms", query),
  ]);
  const found = savedTable(saved) || openTable(open);
  return [
    note("A durable room is found by the start of its id, and a plain room by all of it."),
    found || empty(`No room matches “${prefix}”.`),
    pager("rooms", { prefix }, query, saved.next),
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
  root.append(h("div", {}, ...(await (prefix ? search(prefix, query) : browse(status, query)))));
};

export function faultReport(fault: Fault, open: boolean): Child[] {
  return [
    h("p", { className: "cause" }, shorten(fault.error.trimEnd().split("\n").at(-1) ?? "", 300)),
    h("details", { open }, h("summary", {}, "Traceback"), h("pre", {}, fault.error)),
    note(`To raise it again at tick ${count(fault.tick)}, run this in the server's folder:`),
    h("pre", { className: "command" }, fault.command),
  ];
}

export const setAside: View = async (root, query) => {
  const page = await read<Page<SavedRoom>>("rooms", { ...query, status: "set_aside" });
  const report = (room: SavedRoom) => {
    const title = h(
      "h2",
      {},
      roomLink(room.id),
      h("small", {}, `${room.type}, ${ago(room.tickTimeMs)}`),
    );
    return h(
      "section",
      { className: "card" },
      title,
      ...(room.fault ? faultReport(room.fault, false) : []),
    );
  };
  fill(
    root,
    h("h1", {}, "Set aside"),
    note("Durable rooms that raised again after a reload. Their players were freed."),
    ...(page.rooms.length ? page.rooms.map(report) : [empty("No room has been set aside.")]),
    pager("aside", {}, query, page.next),
  );
};
