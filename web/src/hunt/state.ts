// Everything that the interface shows. The files beside this one hold the actions that change it.
import { computed, signal } from "@preact/signals";
import { Failure, type User } from "relica-client";
import type { Away, Hero } from "./api";
import type { Feed } from "./feed";
import { ServerFeed } from "./server-feed";
import type { AccountView } from "./ui/account/Form";

const NOTICE_MS = 6_000;

export const PANELS = ["map", "gear", "talents", "shop", "ranks", "journal"] as const;
export const DIALOGS = ["heroes", "invite", "sale", "gifts", "give"] as const;

interface Question {
  title: string;
  text: string;
  /** The label of the button that agrees. */
  yes: string;
}

export const screen = signal<"landing" | "create" | "play" | "friend" | "local">("landing");
export const panel = signal<(typeof PANELS)[number]>("map");
export const dialog = signal<(typeof DIALOGS)[number] | null>(null);
export const accountView = signal<AccountView | null>(null);
export const question = signal<(Question & { answer(yes: boolean): void }) | null>(null);
export const user = signal<User | null>(null);
export const hero = signal<Hero | null>(null);
export const feed = signal<Feed | null>(null);
export const away = signal<Away | null>(null);
/** The friend's portal that is being watched, or that a hero is being built for. */
export const invitation = signal<{ roomId: string; hasEnded?: boolean } | null>(null);
export const chosenZone = signal("");
export const chosenClass = signal("");
export const notice = signal<{ text: string; bad: boolean; retry?(): unknown } | null>(null);

/** The id of the hero whose screen is on show. */
export const playing = computed(() => (screen.value === "play" ? hero.value?.id : undefined));

export const serverFeed = computed(() => (feed.value instanceof ServerFeed ? feed.value : null));

/** The player's own row, while seated. */
export const myRow = computed(() => {
  const seated = serverFeed.value;
  return seated?.world.value?.heroes.find(({ id }) => id === seated.heroId);
});

export function setFeed(next: Feed | null): void {
  feed.peek()?.close();
  feed.value = next;
}

const second = signal(0);
setInterval(() => second.value++, 1000);

/** The ticks left until a room's tick. A component that asks is redrawn every second. */
export function ticksUntil(tick: number): number {
  void second.value;
  return Math.max(0, tick - (feed.value?.tick ?? 0));
}

export const closeDialog = () => void (dialog.value = null);

/** Asks before something that cannot be undone. */
export function confirm(asked: Question): Promise<boolean> {
  question.value?.answer(false);
  return new Promise((resolve) => {
    function answer(yes: boolean): void {
      question.value = null;
      resolve(yes);
    }
    question.value = { ...asked, answer };
  });
}

let noticeTimer = 0;

/** A notice that offers another try stays until it is answered. */
export function tell(text: string, bad = false, retry?: () => unknown): void {
  notice.value = { text, bad, retry };
  clearTimeout(noticeTimer);
  if (!retry) noticeTimer = window.setTimeout(() => (notice.value = null), NOTICE_MS);
}

export function complain(error: unknown, retry?: () => unknown): void {
  const { message, isFinal, isSignedOut } = Failure.of(error);
  // The sign-in form opens by itself, and says why.
  if (!isSignedOut) tell(message, true, isFinal ? undefined : retry);
}

export function withdrawRetry(): void {
  if (notice.peek()?.retry) notice.value = null;
}
