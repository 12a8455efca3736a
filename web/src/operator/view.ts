/** What every view shares: where it is, and how it stays fresh. */

import type { Query } from "./api";
import { button, h } from "./dom";

const POLL_MS = 1000;

/** `closed` fires when the operator goes elsewhere. */
export type View = (root: HTMLElement, query: Query, closed: AbortSignal) => Promise<void>;

export const trouble = h("p", { className: "trouble", role: "alert" });

export function explain(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function address(view: string, query: Query = {}): string {
  const search = new URLSearchParams(query as Record<string, string>).toString();
  return search ? `#${view}?${search}` : `#${view}`;
}

export function roomLink(id: string): HTMLElement {
  return h("a", { href: address("room", { id }), className: "id" }, id);
}

/** For a player's id or an account's. */
export function playerLink(id: string, label = id): HTMLElement {
  const className = label === id ? "id" : "";
  return h("a", { href: address("player", { id }), className }, h("bdi", {}, label));
}

export function redraw(): void {
  dispatchEvent(new Event("hashchange"));
}

/** Pages are addresses, so the browser's own Back goes to the one before. */
export function pager(view: string, filter: Query, query: Query, next: Query | null): HTMLElement {
  const isFirst = !query.after && !query.skip;
  const go = (cursor: Query | null) => () =>
    (location.hash = address(view, { ...filter, ...cursor }));
  return h(
    "div",
    { className: "pager", hidden: isFirst && !next },
    button("First page", go(null), isFirst),
    button("Next page", go(next), !next),
  );
}

/** Goes on through failures, so that a view outlives a restart of the server. */
export async function poll(closed: AbortSignal, update: () => Promise<void>): Promise<void> {
  while (!closed.aborted) {
    const failure = await update().then(() => "", explain);
    const cause = failure.replace(/; try again.*/, "");
    if (!closed.aborted) trouble.textContent = cause && `${cause}; trying again`;
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}
