import { parseJson } from "../../json";
import { field, h } from "../dom";
import { explain } from "../view";
import { recall, remember } from "./memory";

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export function options(names: readonly (string | number)[]): HTMLElement[] {
  return names.map((name) => h("option", { value: `${name}` }, `${name}`));
}

export function choice(names: readonly string[]): HTMLSelectElement {
  return h("select", {}, ...options(names));
}

export function jsonBox(placeholder: string): HTMLTextAreaElement {
  return h("textarea", { rows: 1, placeholder, spellcheck: false });
}

export function parse(box: HTMLTextAreaElement, read: (text: string) => unknown = parseJson): unknown {
  try {
    return box.value.trim() ? read(box.value) : undefined;
  } catch (error) {
    throw new Error(`${box.ariaLabel} is not JSON: ${explain(error)}`);
  }
}

export function row(...children: HTMLElement[]): HTMLElement {
  return h("div", { className: "row" }, ...children);
}

/** A field that has its value again after a reload. */
export function keptField(label: string, control: Control): HTMLElement {
  const first = control.value;
  control.value = recall(label) ?? first;
  control.value ||= first; // A choice may have gone since.
  control.addEventListener("input", () => remember(label, control.value));
  return field(label, control);
}

/** As if it had been typed. */
export function enter(control: Control, value: string): void {
  control.value = value;
  control.dispatchEvent(new Event("input"));
}
