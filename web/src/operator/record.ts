/** What operators have done: who, when, why, and what came of it. */

import { badge, fill, h, note } from "./dom";
import { type Rows, ledger, moment, paged } from "./paged";
import { type View, address, playerLink } from "./view";

interface Entry {
  madeMs: number;
  operator: string;
  address: string;
  what: string;
  subject: string;
  accountId: string;
  reason: string;
  detail: string;
  status: "begun" | "done" | "refused" | "interrupted";
  outcome: string;
}

const INTERRUPTED = "The server lost its database or stopped. Check whether it was done.";

export function actionsOn(subject: string): HTMLElement {
  const row = (entry: Entry) => [
    moment(entry.madeMs),
    [h("bdi", {}, entry.operator), h("small", {}, entry.address)],
    [
      entry.what,
      entry.detail && h("details", {}, h("summary", {}, "Data"), h("code", { className: "lines" }, entry.detail)),
      !["", subject].includes(entry.accountId) &&
        h("small", {}, "account ", playerLink(entry.accountId)),
    ],
    entry.reason && h("bdi", {}, entry.reason),
    [
      badge(entry.status === "begun" ? "under_way" : entry.status),
      entry.status === "interrupted" ? INTERRUPTED : entry.outcome,
    ],
  ];
  return paged<Rows<Entry>>("record", { subject }, ({ rows }) => [
    rows.length
      ? ledger(["When", "Who", "What", "Why", "Outcome"], rows.map(row))
      : note("Nothing has been done."),
  ]);
}

export const record: View = async (root, query) => {
  const only = String(query.subject ?? "");
  fill(
    root,
    h("h1", {}, "Record"),
    only
      ? note(`Actions on ${only}. `, h("a", { href: address("record") }, "Show all"))
      : note("Every action from this console and from the relica commands, newest first."),
    actionsOn(only),
  );
};
