// Going from screen to screen. Each is shown at once, and fills in as its room answers.
import { batch, effect } from "@preact/signals";
import { withBackoff } from "relica-client";
import type { Hero } from "./api";
import { setHero } from "./hero";
import { LocalFeed } from "./local-feed";
import { portal, ServerFeed } from "./server-feed";
import {
  closeDialog,
  complain,
  dialog,
  hero,
  invitation,
  playing,
  question,
  screen,
  serverFeed,
  setFeed,
  tell,
  withdrawRetry,
} from "./state";

let visit = new AbortController();

// What was asked or offered for one hero must not befall the next.
effect(() => {
  const id = playing.value;
  return () => {
    if (id && serverFeed.value?.heroId === id) setFeed(null);
    if (id && dialog.value !== "heroes") closeDialog();
    question.value?.answer(false);
    withdrawRetry();
  };
});

/** The signal says that the player has moved on. */
function show(next: typeof screen.value, roomId?: string): AbortSignal {
  visit.abort();
  batch(() => {
    if (next !== "play" || screen.value !== "play") setFeed(null);
    invitation.value = roomId ? { roomId } : null;
    screen.value = next;
    closeDialog();
    withdrawRetry();
  });
  return (visit = new AbortController()).signal;
}

export const showLanding = () => void show("landing");

/** The new hero joins the portal, if one is given. */
export const startCreating = (roomId?: string) => void show("create", roomId);

export function playAs(next: Hero): void {
  batch(() => {
    if (next.id !== hero.value?.id) setHero(next);
    show("play");
  });
}

export const playOrCreate = () => (hero.value ? playAs(hero.value) : startCreating());

export function watchFriend(roomId: string): void {
  if (roomId === hero.value?.roomId) return playAs(hero.value);
  const signal = show("friend", roomId);
  function ended(): void {
    if (signal.aborted) return;
    invitation.value = { roomId, hasEnded: true };
    setFeed(null);
  }
  const open = () => ServerFeed.open(portal(roomId), undefined, { refused: complain, ended });
  withBackoff(open, { signal }).then((next) => (signal.aborted ? next.close() : setFeed(next)), ended);
}

export function watchLocally(zone: string): void {
  const local = new LocalFeed(zone);
  const signal = batch(() => {
    const shown = show("local");
    setFeed(local);
    return shown;
  });
  local.run().catch(() => {
    if (signal.aborted) return;
    showLanding();
    tell("That hunt could not be started in this browser.", true, () => watchLocally(zone));
  });
}
