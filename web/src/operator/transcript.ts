import { button, card, fill, h } from "./dom";
import { oneLine, shorten } from "./format";

const LINES_KEPT = 200;
const LONGEST_LINE = 2000;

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

  add(
    kind: "sent" | "heard" | "reply" | "event" | "error",
    title: string,
    payload?: unknown,
  ): void {
    if (kind === "heard" && this.paused.checked) return;
    const time = h("time", {}, new Date().toLocaleTimeString("en-GB"));
    const text = h("span", {}, h("b", {}, title), " ", shorten(oneLine(payload), LONGEST_LINE));
    this.lines.prepend(h("li", { className: kind }, time, h("i", {}, kind), text));
    this.lines.children[LINES_KEPT]?.remove();
  }
}
