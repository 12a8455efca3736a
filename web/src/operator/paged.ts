/** A list that turns its own pages, so that a view can hold several. */

import "./paged.css";

import { type Query, ask } from "./api";
import { type Child, button, fill, h, note } from "./dom";
import { explain } from "./view";

export interface Rows<Row> {
  rows: Row[];
  next: Query | null;
}

export function paged<Reply extends Rows<unknown>>(
  path: string,
  query: Query,
  draw: (reply: Reply) => Child[],
): HTMLElement {
  const root = h("div", {}, note("Loading…"));

  /** `trail` has the cursor of each page up to the wanted one. */
  async function show(trail: Query[]): Promise<void> {
    try {
      const reply = await ask<Reply>(path, { ...query, ...trail.at(-1) });
      const { next } = reply;
      const pager = h(
        "div",
        { className: "pager", hidden: !trail.length && !next },
        button("Previous", () => show(trail.slice(0, -1)), !trail.length),
        button("Next", () => next && show([...trail, next]), !next),
      );
      fill(root, ...draw(reply), pager);
    } catch (error) {
      const problem = h("p", { className: "trouble", role: "alert" }, explain(error));
      fill(root, problem, button("Try again", () => show(trail)));
    }
  }

  void show([]);
  return root;
}

/** In UTC, as the server's log and commands have it. */
export function moment(timeMs: number): HTMLElement {
  const dateTime = new Date(timeMs).toISOString();
  return h("time", { dateTime }, `${dateTime.slice(0, 19).replace("T", " ")} UTC`);
}

/** A table whose cells wrap, and which on a phone becomes a list of cards. */
export function ledger(headings: string[], rows: (Child | Child[])[][]): HTMLElement {
  const cell = (content: Child | Child[], column: number) => {
    const element = h("td", {}, ...[content].flat());
    element.dataset.heading = headings[column];
    return element;
  };
  const head = h("thead", {}, h("tr", {}, ...headings.map((text) => h("th", {}, text))));
  const body = h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map(cell))));
  return h("div", { className: "scroll ledger" }, h("table", {}, head, body));
}
