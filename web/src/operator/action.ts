/** The dialog in which every action is confirmed, given its reason, sent and answered. */

import "./action.css";

import { Refusal, TooSlow, ask } from "./api";
import { type Child, button, field, fill, form, h, submit } from "./dom";
import { explain, redraw } from "./view";

const ASK_AGAIN_MS = 1000;
const REFUSALS = [400, 403, 404, 409, 413];

export interface ActionSpec {
  /** As in `/operator/api/actions/KIND`. */
  kind: string;
  title: string;
  consequences: Child[];
  /** The label of the button that does it. */
  verb: string;
  danger?: boolean;
  fields?: Child[];
  /** A function is called as the form is sent, and may throw to say what is amiss. */
  request: object | (() => object);
}

/** `crypto.randomUUID` is only for HTTPS. */
function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A long action outlasts a request, so this asks until the server has its outcome. */
async function outcomeOf(kind: string, body: object, isWanted: () => boolean): Promise<string> {
  for (let silences = 0; isWanted(); ) {
    try {
      const { text } = await ask<{ text: string | null }>(`actions/${kind}`, body);
      if (text !== null) return text;
    } catch (error) {
      const isSlow = error instanceof TooSlow || (error instanceof Refusal && error.status === 504);
      if (!isSlow || silences++) throw error;
    }
    await new Promise((wake) => setTimeout(wake, ASK_AGAIN_MS));
  }
  return "";
}

/** Resolves as the dialog closes: true if anything was sent. */
export function confirmAction(spec: ActionSpec): Promise<boolean> {
  if (document.querySelector("dialog[open]")) return Promise.resolve(false);
  let [key, wasSent] = [newKey(), false];
  const reason = h("input", { required: true, maxLength: 1000, pattern: ".*\\S.*" });
  const inputs = h("fieldset", {}, ...(spec.fields ?? []), field("Reason", reason));
  const problem = h("p", { className: "trouble", role: "alert" });
  const [cancel, go] = [button("Cancel", (): void => dialog.close()), submit(spec.verb)];
  go.classList.toggle("danger", Boolean(spec.danger));

  async function attempt(): Promise<void> {
    let action: object;
    try {
      action = typeof spec.request === "function" ? spec.request() : spec.request;
    } catch (error) {
      return fill(problem, explain(error));
    }
    wasSent = inputs.disabled = go.disabled = true;
    fill(problem);
    fill(go, "Working…");
    fill(cancel, "Close");
    try {
      const body = { key, reason: reason.value, action };
      succeed(await outcomeOf(spec.kind, body, () => dialog.isConnected));
    } catch (error) {
      fail(error);
    }
  }

  function succeed(outcome: string): void {
    const said = h("p", { className: "outcome", role: "status" }, outcome);
    fill(dialog, title, said, h("div", { className: "buttons" }, cancel));
    cancel.focus();
  }

  /** Only Relica's own refusal shows that nothing was done. Otherwise the request stays as it is. */
  function fail(error: unknown): void {
    const isRefused = error instanceof Refusal && REFUSALS.includes(error.status) && error.reason;
    if (isRefused) [key, inputs.disabled] = [newKey(), false];
    const sequel = isRefused
      ? "Nothing was done."
      : "It may or may not have been done. Trying again here cannot do it twice.";
    fill(problem, `${explain(error)}. ${sequel}`);
    fill(go, isRefused ? spec.verb : "Try again");
    go.disabled = false;
    go.focus();
    go.scrollIntoView({ block: "nearest" });
  }

  const title = h("h2", {}, spec.title);
  const lines = spec.consequences.map((line) => line && h("li", {}, line));
  const buttons = h("div", { className: "buttons" }, cancel, go);
  const dialog = h(
    "dialog",
    { className: "card", ariaLabel: spec.title },
    title,
    h("ul", {}, ...lines),
    form(attempt, inputs, problem, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  inputs.querySelector<HTMLElement>("input, textarea")?.focus();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(wasSent);
    }),
  );
}

/** A spec with fields is given as a function, so that each dialog gets empty ones. */
export function actionButton(
  label: string,
  spec: ActionSpec | (() => ActionSpec),
  after: () => void = redraw,
): HTMLButtonElement {
  return button(label, async () => {
    if (await confirmAction(typeof spec === "function" ? spec() : spec)) after();
  });
}
