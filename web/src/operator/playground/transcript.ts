import { Failure } from "relica-client";

import { button, card, fill, h } from "../dom";
import { oneLine, shorten } from "../format";
import { explain } from "../view";

const LINES_KEPT = 200;
const LONGEST_LINE = 2000;

export type Line = [kind: "sent" | "heard" | "reply" | "event" | "error", title: string, payload?: unknown];

/** A failure's message is for players. A programmer wants its reason, and the server's own words. */
export function errorLine(error: unknown): Line {
  if (!(error instanceof Failure)) return ["error", explain(error)];
  const { code, reason, detail } = error;
  const cause = error.cause as { name?: string; reason?: unknown } | undefined;
  if (cause?.name === "rejected") return ["error", "refused", cause.reason]; // A handler may give any value.
  const addsNothing = detail.replaceAll(" ", "_") === reason;
  return ["error", `${reason}${code ? ` (${code})` : ""}${addsNothing ? "" : `: ${detail}`}`];
}

function wording([, title, payload]: Line): HTMLElement {
  return h("span", {}, h("b", {}, title), " ", shorten(oneLine(payload), LONGEST_LINE));
}

/** What the playground sent and heard, newest first. */
export class Transcript {
  private readonly lines = h("ol", { className: "transcript", role: "log", tabIndex: 0 });
  private readonly paused = h("input", { type: "checkbox" });
  private readonly tools = h(
    "div",
    { className: "corner" },
    h("label", {}, this.paused, "Mute the room"),
    button("Clear", () => fill(this.lines)),
  );
  readonly element = card("Transcript", this.tools, this.lines);

  add(...line: Line): void {
    const [kind] = line;
    if (kind === "heard" && this.paused.checked) return;
    const time = h("time", {}, new Date().toLocaleTimeString("en-GB"));
    this.lines.prepend(h("li", { className: kind }, time, h("i", {}, kind), wording(line)));
    this.lines.children[LINES_KEPT]?.remove();
  }
}

/** How a form's latest action ended. In the transcript alone, a busy room would soon bury it. */
export class Outcome {
  readonly element = h("output");
  private latest = 0;

  constructor(private readonly transcript: Transcript) {}

  async of(action: () => Line | Promise<Line>): Promise<void> {
    const turn = ++this.latest;
    this.element.className = "";
    fill(this.element, "Waiting…");
    const line = await Promise.resolve().then(action).catch(errorLine);
    if (turn === this.latest) this.show(line);
    else this.transcript.add(...line);
  }

  show(line: Line): void {
    this.transcript.add(...line);
    this.element.className = line[0];
    fill(this.element, wording(line));
  }
}
