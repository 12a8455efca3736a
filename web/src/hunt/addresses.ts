// What the page's addresses mean. docs/games/hunt.md lists them.
import { batch, computed } from "@preact/signals";
import { byId, catalog } from "./catalog";
import { keepHistory, type Layers } from "./history";
import type { LocalFeed } from "./local-feed";
import { dismissAway } from "./presence";
import { playAs, showLanding, startCreating, watchFriend, watchLocally } from "./screens";
import {
  accountView,
  away,
  DIALOGS,
  dialog,
  feed,
  hero,
  invitation,
  PANELS,
  panel,
  playing,
  question,
  screen,
} from "./state";
import { ACCOUNT_VIEWS } from "./ui/account/AccountDialog";

const TITLE = "games";

const named = (name: string, value?: string) =>
  value ? `${name}=${encodeURIComponent(value)}` : name;

const SCREENS = {
  landing: () => TITLE,
  create: () => named("create", invitation.value?.roomId),
  play: () => named("play", panel.value),
  friend: () => named("room", invitation.value!.roomId),
  local: () => named("watch", (feed.value as LocalFeed).zone),
};

const shown = computed<Layers>(() =>
  [
    SCREENS[screen.value](),
    dialog.value,
    accountView.value && named("account", accountView.value),
    away.value && "away",
    question.value && "asking",
  ].filter((layer) => layer !== null),
);

function showScreen(layer: string): void {
  const [name, value] = [...new URLSearchParams(layer)][0] ?? [];
  if (name === "room" && value) watchFriend(value);
  else if (name === "watch") watchLocally(byId(catalog.zones, value).id);
  else if (name === "create") startCreating(value);
  else if (name === TITLE || !hero.value) showLanding();
  else {
    panel.value = PANELS.find((each) => each === value) ?? "map";
    playAs(hero.value);
  }
}

/** A question or a summary is not opened again, since its moment has passed. */
function show([first, ...dialogs]: Layers): void {
  if (!dialogs.includes("asking")) question.value?.answer(false);
  if (!dialogs.includes("away")) dismissAway();
  batch(() => {
    if (first !== shown.value[0]) showScreen(first);
    const canOpen = (name: string) => (name === "heroes" ? hero.value : playing.value);
    dialog.value = DIALOGS.find((name) => dialogs.includes(name) && canOpen(name)) ?? null;
    accountView.value = ACCOUNT_VIEWS.find((name) => dialogs.includes(named("account", name))) ?? null;
  });
}

export function followAddress(): void {
  const isBare = !location.hash;
  const opened = accountView.value; // As for a sign-in that ended while the page was closed.
  // A player who comes straight to their hero has the title to go back to.
  if (isBare) history.replaceState(null, "", `#${TITLE}`);
  keepHistory(shown, show);
  if (isBare && hero.value) playAs(hero.value);
  accountView.value ??= opened;
}

export const linkTo = (roomId: string) => new URL(`#${named("room", roomId)}`, location.href).href;
