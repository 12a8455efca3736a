/** Builds elements. A string only ever becomes a text node, so nothing that a user typed is markup. */

export type Child = Node | string | null | undefined | false;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** Like `fill`, but it leaves alone what has not changed or is being selected. */
export function refresh(element: Element, ...children: Child[]): void {
  const draft = h("div", {}, ...children);
  const selection = getSelection();
  const selecting = selection?.type === "Range" && element.contains(selection.anchorNode);
  if (!selecting && draft.textContent !== element.textContent) fill(element, ...draft.childNodes);
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return h("section", { className: "card", ariaLabel: title }, h("h2", {}, title), ...children);
}

export function note(...children: Child[]): HTMLElement {
  return h("p", { className: "note" }, ...children);
}

export function empty(text: string): HTMLElement {
  return h("p", { className: "card empty" }, text);
}

export function badge(text: string): HTMLElement {
  return h("span", { className: `badge ${text}` }, text.replaceAll("_", " "));
}

export function field(label: string, control: HTMLElement): HTMLElement {
  control.ariaLabel = label;
  return h("label", {}, h("span", {}, label), control);
}

export function button(label: string, onclick: () => unknown, disabled = false): HTMLButtonElement {
  return h("button", { type: "button", onclick, disabled }, label);
}

export function submit(label: string): HTMLButtonElement {
  return h("button", { className: "primary" }, label);
}

export function form(action: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event) => {
    event.preventDefault();
    action();
  };
  return h("form", { onsubmit }, ...children);
}

export function table(headings: string[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]) => h("tr", {}, ...cells.map((c) => h(tag, {}, c)));
  const body = h("tbody", {}, ...rows.map((cells) => row("td", cells)));
  const whole = h("table", {}, h("thead", {}, row("th", headings)), body);
  return h("div", { className: "scroll" }, whole);
}
