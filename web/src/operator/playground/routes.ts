/** Calls the game's own routes, which may answer with anything. */

import { serverUrl } from "../../engine/server";
import { parseJson } from "../../json";
import { card, form, h, note, submit } from "../dom";
import { counted } from "../format";
import { choice, jsonBox, keptField, parse, row } from "./controls";
import { type Line, Outcome, type Transcript } from "./transcript";

const PATIENCE_MS = 60_000;

async function contentOf(response: Response): Promise<unknown> {
  const bytes = await response.arrayBuffer();
  if (!bytes.byteLength) return undefined;
  let content: unknown = counted(bytes.byteLength, "byte");
  try {
    const text = (content = new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    if (response.headers.get("Content-Type")?.includes("json")) content = parseJson(text);
  } catch {
    // It is shown as far as it could be read.
  }
  return content;
}

export async function call(method: string, path: string, body?: string, token = "", key = ""): Promise<Line> {
  const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (key) headers.set("Idempotency-Key", key);
  const request = { method, headers, body, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) } as const;
  try {
    const response = await fetch(serverUrl(`.${path}`), request);
    return [response.ok ? "reply" : "error", `${method} ${path} ${response.status}`, await contentOf(response)];
  } catch {
    return ["error", `${method} ${path} got no answer${method === "GET" ? "" : ", but may have been carried out"}`];
  }
}

export function routeCard(transcript: Transcript, token: () => string): HTMLElement {
  const verb = choice(["GET", "POST", "PUT", "PATCH", "DELETE"]);
  const path = h("input", { placeholder: "/auth/userdata", required: true });
  const [body, key] = [jsonBox("none"), h("input", { placeholder: "none", autocomplete: "off" })];
  const outcome = new Outcome(transcript);
  const send = () => {
    const hasBody = verb.value !== "GET" && parse(body) !== undefined;
    const route = path.value.trim().replace(/^\/?/, "/");
    return call(verb.value, route, hasBody ? body.value : undefined, token(), key.value.trim());
  };
  return card(
    "Call a route",
    note("As the same player, to make what a join needs."),
    form(
      () => outcome.of(send),
      row(keptField("Verb", verb), keptField("Path", path)),
      row(keptField("Body", body)),
      row(keptField("Idempotency key", key), submit("Call")),
      outcome.element,
    ),
  );
}
