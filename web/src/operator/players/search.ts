/** Finding a player or an account. */

import { empty, fill, form, h, note, submit } from "../dom";
import { type Rows, ledger, paged } from "../paged";
import { type View, address, playerLink, redraw } from "../view";
import { type Account, type Particulars, standing, typed } from "./people";

interface Found {
  account: Account;
  players: Particulars[];
}

function row({ account, players }: Found) {
  const player = ({ id, name, wallet }: Particulars) =>
    h("div", {}, playerLink(id, name ?? id), ` in ${wallet}`);
  return [
    [playerLink(account.id), " ", ...standing(account)],
    typed(account.name),
    typed(account.email),
    players.map(player),
  ];
}

export const players: View = async (root, query) => {
  const text = String(query.q ?? "").trim();
  const label = "Id, name or email";
  const box = h("input", { type: "search", value: text, placeholder: label, ariaLabel: label });
  box.maxLength = 254;
  const find = () => {
    const q = box.value.trim();
    if (q === text) redraw();
    else location.hash = address("players", { q });
  };
  const results = ({ rows }: Rows<Found>) => [
    rows.length
      ? ledger(["Account", "Name", "Email", "Players"], rows.map(row))
      : empty(`Nobody matches “${text}”.`),
  ];
  fill(
    root,
    h("h1", {}, "Players"),
    note("Give all of an id, or the start of an email, an account's name or a player's name."),
    h("div", { className: "tools search" }, form(find, box, submit("Find"))),
    text && paged("players", { text }, results),
  );
  if (!text) box.focus();
};
