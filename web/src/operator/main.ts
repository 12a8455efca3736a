import "./operator.css";

import { session } from "./api";
import { button, field, fill, form, h, note, submit } from "./dom";
import { paused } from "./faults";
import { jobs } from "./jobs";
import { overview } from "./overview";
import { player } from "./players/player";
import { players } from "./players/search";
import { playground } from "./playground";
import { record } from "./record";
import { room } from "./room";
import { rooms } from "./rooms";
import { type View, address, explain, trouble } from "./view";

const VIEWS = new Map<string, View>(
  Object.entries({ overview, rooms, room, paused, players, player, jobs, record, playground }),
);
const TABS = {
  overview: "Overview",
  rooms: "Rooms",
  paused: "Faults",
  players: "Players",
  jobs: "Jobs",
  record: "Record",
  playground: "Playground",
};
const TAB_OF: Record<string, string> = { room: "rooms", player: "players" };

let current = new AbortController();

function brand(): HTMLElement {
  return h("span", { className: "brand" }, "Relica ", h("small", {}, "operator"));
}

function signIn(): HTMLElement {
  const name = h("input", { value: session.name, required: true, maxLength: 64 });
  name.autocomplete = "username";
  const password = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
  });
  const attempt = () =>
    session.start(name.value, password.value).then(show, (error) => fill(trouble, explain(error)));
  queueMicrotask(() => (name.value ? password : name).focus());
  const fields = [field("Your name", name), field("Password", password)];
  return h(
    "main",
    { className: "card sign-in" },
    h("h1", {}, brand()),
    note(
      session.hasLapsed
        ? "Your sign-in has ended. Sign in again to go on where you were."
        : "Your name goes into the record of what you do.",
    ),
    form(attempt, ...fields, submit("Sign in"), trouble),
  );
}

function header(name: string): HTMLElement {
  const here = TAB_OF[name] ?? name;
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
