/** What can be done to an account or a player, and what each dialog says of it. */

import { type ActionSpec, actionButton } from "../action";
import { type Child, field, fill, h } from "../dom";
import { shorten } from "../format";
import { address, explain, redraw } from "../view";
import { type Account, type Player, called, grouped } from "./people";

const IN_HISTORY = "The reason goes into the player's history, which the game may show them.";
const ONCE = "The same amounts and reason are traded only once, whoever sends them.";

/** They spell out what is typed, so that a zero too many or a misspelt balance is seen. */
function amountFields(player: Player, sign: bigint): [Child, () => Record<string, string>] {
  const known = player.balances.map(([value]) => h("option", { value }));
  const name = h("input", { value: known.length === 1 ? known[0].value : "" });
  name.setAttribute("list", "balances");
  const amount = h("input", { inputMode: "numeric", autocomplete: "off" });
  const read = (): Record<string, string> => {
    const typed = amount.value.trim();
    if (!typed) return {};
    // "1,5" may mean one and a half, so a comma counts only between thousands.
    if (!/^[1-9](\d*|\d{0,2}(,\d{3})+)$/.test(typed))
      throw new Error("the amount must be a whole number above 0");
    if (!name.value.trim()) throw new Error("say which balance the amount is for");
    return { [name.value.trim()]: typed.replaceAll(",", "") };
  };
  const names = h("datalist", { id: "balances" }, ...known);
  const effect = h("output", { className: "effect" });
  const describe = ([balance, digits]: [string, string]) => {
    const held = player.balances.find(([known]) => known === balance)?.[1];
    const after = BigInt(held ?? 0) + sign * BigInt(digits);
    const change = `${sign > 0 ? "+" : "-"}${grouped(digits)} ${balance}`;
    if (held === undefined) return `${change}. This player has no balance of that name yet.`;
    return `${change}: from ${grouped(held)} to ${after < 0 ? "below 0" : grouped(`${after}`)}.`;
  };
  const oninput = () => {
    try {
      fill(effect, ...Object.entries(read()).map(describe));
    } catch (error) {
      fill(effect, explain(error));
    }
  };
  const row = h("div", { className: "row" }, field("Balance", name), field("Amount", amount));
  return [h("div", { oninput }, row, names, effect), read];
}

function grant(player: Player): ActionSpec {
  const [amounts, balances] = amountFields(player, 1n);
  const item = h("textarea", { spellcheck: false });
  return {
    kind: "grant",
    title: `Grant to ${called(player)}?`,
    consequences: [
      "The player gets the amount, the item, or both. Your game's rules do not check them.",
      IN_HISTORY,
      ONCE,
    ],
    verb: "Grant",
    fields: [amounts, field("Item, as JSON", item)],
    request: () => {
      const items = item.value.trim() ? [item.value] : [];
      return { player: player.id, balances: balances(), items };
    },
  };
}

function take(player: Player): ActionSpec {
  const [amounts, balances] = amountFields(player, -1n);
  return {
    kind: "take",
    title: `Take back from ${called(player)}?`,
    consequences: ["The player loses the amount, or nothing if it has less.", IN_HISTORY, ONCE],
    verb: "Take back",
    danger: true,
    fields: [amounts],
    request: () => ({ player: player.id, balances: balances() }),
  };
}

export function takeItemButton(player: Player, item: { id: string; data: string }): HTMLElement {
  return actionButton("Take", {
    kind: "take",
    title: `Take an item from ${called(player)}?`,
    consequences: [
      h("span", {}, `Item ${item.id} is destroyed: `, h("code", {}, shorten(item.data, 200))),
      "If the profile names it, as worn gear for example, it still will.",
      "The record keeps its data, from which a copy can be granted.",
      IN_HISTORY,
    ],
    verb: "Take back",
    danger: true,
    request: { player: player.id, items: [item.id] },
  });
}

export function playerButtons(player: Player): HTMLElement {
  const verb = player.isRanked ? "Unrank" : "Rank again";
  const rank = {
    kind: "rank",
    title: player.isRanked ? `Unrank ${called(player)}?` : `Rank ${called(player)} again?`,
    consequences: [
      player.isRanked
        ? "The player leaves every leaderboard at once. Its scores and balances are kept."
        : "The player is back with the next ranking, except in seasons that are final.",
    ],
    verb,
    request: { player: player.id, isRanked: !player.isRanked },
  };
  return h(
    "div",
    { className: "buttons" },
    actionButton("Grant", () => grant(player)),
    actionButton("Take back", () => take(player)),
    actionButton(verb, rank),
  );
}

function ban(account: Account): ActionSpec {
  const message = h("input", { required: true, maxLength: 500 });
  return {
    kind: "ban",
    title: `Ban ${called(account)}?`,
    consequences: [
      "The account is disconnected everywhere, and refused until it is unbanned.",
      "It keeps what it has, and its durable rooms play on.",
    ],
    verb: "Ban",
    danger: true,
    fields: [field("What the player is told", message)],
    request: () => ({ account: account.id, message: message.value }),
  };
}

function erase(account: Account, players: number): ActionSpec {
  const word = h("input", { required: true, autocomplete: "off", autocapitalize: "off" });
  return {
    kind: "delete",
    title: `Delete ${called(account)} for good?`,
    consequences: [
      "Its email, name and sign-ins are erased. This cannot be undone.",
      players > 0 && "Every player of the account goes too, with its balances, items and home.",
      "The record keeps this reason, less the names and email, and erases earlier ones.",
    ],
    verb: "Delete",
    danger: true,
    fields: [field("Type “delete” to confirm", word)],
    request: () => {
      if (word.value.trim().toLowerCase() !== "delete") throw new Error("type “delete” to confirm");
      return { account: account.id };
    },
  };
}

export function accountButtons(account: Account, players: number): HTMLElement {
  const plain = (kind: string, verb: string, consequence: string) =>
    actionButton(verb, {
      kind,
      title: `${kind === "unban" ? verb : "Sign out"} ${called(account)}?`,
      consequences: [consequence],
      verb,
      request: { account: account.id },
    });
  // A deletion is recorded under the account's id, and a player's no longer leads to it.
  const showAccount = () => {
    history.replaceState(null, "", address("player", { id: account.id }));
    redraw();
  };
  return h(
    "div",
    { className: "buttons" },
    // A guest would have no way back.
    !account.anonymous &&
      plain("sign-out", "Sign out everywhere", "Every device is disconnected, and must sign in."),
    account.ban === null
      ? actionButton("Ban", () => ban(account))
      : plain("unban", "Unban", "The account can play again."),
    actionButton("Delete", () => erase(account, players), showAccount),
  );
}
