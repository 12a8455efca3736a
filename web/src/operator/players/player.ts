/** An account, and one of its players: balances, rooms, items, history and what was done to it. */

import "./players.css";

import { ask } from "../api";
import { type Child, badge, button, card, empty, fill, h, note } from "../dom";
import { count, shorten } from "../format";
import { type Rows, ledger, moment, paged } from "../paged";
import { actionsOn } from "../record";
import { type View, address, playerLink, redraw, roomLink } from "../view";
import { accountButtons, playerButtons, takeItemButton } from "./actions";
import type { Account, Amounts, Particulars, Player } from "./people";
import { grouped, standing, typed } from "./people";

const IDS_SHOWN = 5;

interface File {
  account: Account;
  isOutside: boolean;
  players: Particulars[];
  player: Player | null;
}

interface Item {
  id: string;
  foundMs: number;
  data: string;
}

interface Change {
  kind: "trade" | "payment" | "earlier";
  time_ms: number;
  id: string;
  balances: Amounts;
  reason: string;
  others: string[];
  gained: string[];
  spent: string[];
  given: Record<string, string>;
}

function facts(rows: [string, ...Child[]][]): HTMLElement {
  const known = rows.filter(([, ...values]) => values.some(Boolean));
  const pairs = known.flatMap(([label, ...value]) => [h("dt", {}, label), h("dd", {}, ...value)]);
  return h("dl", { className: "facts" }, ...pairs);
}

function accountCard({ account, isOutside, players, player }: File): HTMLElement {
  const ways = [account.has_password && "a password", ...account.providers].filter(Boolean);
  const line = ({ id, name, wallet }: Particulars) =>
    h("div", {}, id === player?.id ? typed(name ?? id) : playerLink(id, name ?? id), ` in ${wallet}`);
  return card(
    "Account",
    facts([
      ["Id", h("code", {}, account.id), " ", ...standing(account)],
      ["Name", typed(account.name)],
      ["Email", typed(account.email), account.email && !account.email_confirmed && " (unconfirmed)"],
      ["Signs in with", isOutside ? "another service" : ways.join(", ")],
      ["Told of the ban", typed(account.ban)],
      ["Players", ...players.map(line)],
    ]),
    accountButtons(account, players.length),
  );
}

function playerCard(player: Player): HTMLElement {
  const room = ([id, type]: [string, string]) => h("div", {}, roomLink(id), ` (${type})`);
  const balance = ([name, digits]: Amounts[0]) => h("div", {}, `${grouped(digits)} ${name}`);
  const profile = h("pre", {}, shorten(player.profile, 20_000));
  const rooms = Object.entries(player.rooms).map(room);
  return card(
    "Player",
    facts([
      ["Id", h("code", {}, player.id), " ", !player.isRanked && badge("unranked")],
      ["Created", moment(player.createdMs)],
      ["Balances", ...player.balances.map(balance), !player.balances.length && "none"],
      ["Items", count(player.items)],
      ["Rooms", ...rooms, !rooms.length && "none"],
    ]),
    !player.isPaidUp && note("Its rooms could not pay just now, so it may have earned more."),
    player.profile !== "null" && h("details", {}, h("summary", {}, "Profile"), profile),
    playerButtons(player),
  );
}

function items(player: Player): HTMLElement {
  const row = (item: Item) => [
    h("code", {}, item.id),
    moment(item.foundMs),
    h("code", {}, shorten(item.data, 400)),
    takeItemButton(player, item),
  ];
  return paged<Rows<Item>>("items", { id: player.id }, ({ rows }) => [
    rows.length ? ledger(["Item", "Found", "Data", ""], rows.map(row)) : note("It holds none."),
  ]);
}

function history(player: Player): HTMLElement {
  const moved = (sign: string, ids: string[]) =>
    ids.length > IDS_SHOWN ? [`${sign}${count(ids.length)} items`] : ids.map((id) => `${sign}item ${id}`);
  const changes = (change: Change) => [
    ...change.balances.map(([name, n]) => `${n[0] === "-" ? "" : "+"}${grouped(n)} ${name}`),
    ...moved("+", change.gained),
    ...moved("-", [...change.spent, ...Object.keys(change.given)]),
  ];
  const source = ({ kind, id, others }: Change): Child[] =>
    kind === "payment"
      ? ["room ", roomLink(id)]
      : [id && `trade ${id}`, ...others.map((other) => h("small", {}, "with ", playerLink(other)))];
  const row = (change: Change) => [
    change.kind === "earlier" ? "Before that" : moment(change.time_ms),
    changes(change).map((text) => h("div", {}, text)),
    source(change),
    typed(change.reason),
  ];
  return paged<Rows<Change>>("history", { id: player.id }, ({ rows }) => [
    rows.length
      ? ledger(["When", "Change", "From", "Reason"], rows.map(row))
      : note("Nothing has been paid or traded."),
  ]);
}

export const player: View = async (root, query) => {
  const id = String(query.id ?? "");
  const file = await ask<File | null>("player", { id }).catch((error) => {
    fill(root, h("div", { className: "tools" }, button("Try again", redraw)));
    throw error;
  });
  if (!file) {
    const missing = empty("There is no player or account with this id. It may have been deleted.");
    missing.append(" ", h("a", { href: address("players") }, "Find another"));
    return fill(root, missing, id && card("Actions", actionsOn(id)));
  }
  const { account } = file;
  const known = file.player?.name ?? account.name ?? account.email;
  // Dialogs call a nameless player what the heading does.
  const player = file.player && { ...file.player, name: known };
  const name = known ?? player?.id ?? account.id;
  const title = h("h1", { className: "name" }, typed(shorten(name, 100)));
  const none = card("Player", note("This account has no player in a durable game."));
  fill(
    root,
    h("div", { className: "tools" }, title, button("Refresh", redraw)),
    h("div", { className: "columns file" }, accountCard(file), player ? playerCard(player) : none),
    card("Actions", actionsOn(account.id)),
    player && card("History", history(player)),
    player && card("Items", items(player)),
  );
};
