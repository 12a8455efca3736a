/** Keeps old figures from passing for current ones. */

import "./health.css";

import { type Child, h, note, refresh } from "./dom";
import { clockTime, counted } from "./format";
import { poll } from "./view";

const STALE_MS = 5000;

/** Polls, and marks `root` as out of date while an update fails or keeps it waiting. */
export async function follow(
  root: HTMLElement,
  closed: AbortSignal,
  update: () => Promise<void>,
): Promise<void> {
  const warning = h("p", { className: "warning", role: "status", hidden: true });
  root.prepend(warning);
  let heardMs: number | undefined;

  function mark(isStale: boolean): void {
    root.classList.toggle("stale", isStale);
    warning.hidden = !isStale;
    const since = heardMs && `Out of date: this is how things stood at ${clockTime(heardMs)}.`;
    refresh(warning, since || "Nothing could be read yet.");
  }

  await poll(closed, async () => {
    const patience = setTimeout(mark, STALE_MS, true);
    try {
      await update();
      heardMs = Date.now();
      mark(false);
    } catch (error) {
      mark(true);
      throw error;
    } finally {
      clearTimeout(patience);
    }
  });
}

export function warning(...children: Child[]): HTMLElement {
  return h("p", { className: "warning" }, ...children);
}

export function unanswered(silent: string[] = []): Child {
  const who = `No answer from ${counted(silent.length, "process", "processes")}`;
  return silent.length > 0 && warning(`${who}, so rooms and clients may be missing here.`);
}

/** For a view that is read once. */
export function asOfNow(): HTMLElement {
  return note(`As of ${clockTime(Date.now())}.`);
}
