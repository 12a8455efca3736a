import "./operator.css";

import { session } from "./api";
import { button, field, fill, form, h, submit } from "./dom";
import { paused } from "./faults";
import { overview } from "./overview";
import { playground } from "./playground";
import { room } from "./room";
import { rooms } from "./rooms";
import { type View, address, explain, trouble } from "./view";

const VIEWS = new Map<string, View>(
  Object.entries({ overview, rooms, room, paused, playground }),
);
const TABS = { overview: "Overview", rooms: "Rooms", paused: "Paused", playground: "Playground" };

let current = new AbortController();

function brand(): HTMLElement {
  return h("span", { className: "brand" }, "Relica ", h("small", {}, "operator"));
}

function signIn(): HTMLElement {
  const password = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
  });
  const attempt = () =>
    session.start(password.value).then(show, (error) => (trouble.textContent = explain(error)));
  queueMicrotask(() => password.focus());
  const fields = form(attempt, field("Password", password), submit("Sign in"), trouble);
  return h("main", { className: "card sign-in" }, h("h1", {}, brand()), fields);
}

function header(name: string): HTMLElement {
  const here = name === "room" ? "rooms" : name;
  const links = Object.entries(TABS).map(([view, label]) =>
    h("a", { href: address(view), ariaCurrent: view === here ? "page" : null }, label),
  );
  return h("header", {}, brand(), h("nav", {}, ...links), button("Sign out", session.end));
}

function show(): void {
  current.abort();
  const { signal } = (current = new AbortController());
  trouble.textContent = "";
  if (!session.token) return fill(document.body, signIn());
  const [wanted, search] = location.hash.slice(1).split("?");
  const name = VIEWS.has(wanted) ? wanted : "overview";
  const root = h("div", { className: "view" });
  fill(document.body, header(name), h("main", {}, trouble, root));
  VIEWS.get(name)?.(root, Object.fromEntries(new URLSearchParams(search)), signal).catch(
    (error) => {
      if (!signal.aborted) trouble.textContent = explain(error);
    },
  );
}

addEventListener("hashchange", show);
show();
