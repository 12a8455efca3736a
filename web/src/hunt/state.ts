// Everything that the interface shows. account.ts and hunting.ts hold the actions that change it.
import { computed, signal } from "@preact/signals";
import type { User } from "relica-client";
import type { Away, Hero } from "./api";
import type { Feed } from "./feed";
import { ServerFeed } from "./server-feed";
import { explain } from "./words";

const NOTICE_MS = 6_000;

export const PANELS = ["map", "gear", "talents", "shop", "ranks", "journal"] as const;
export const DIALOGS = ["signIn", "register", "heroes", "invite", "sale", "gifts", "give"] as const;

interface Question {
  title: string;
  text: string;
  /** The label of the button that agrees. */
  yes: string;
}

export const screen = signal<"landing" | "create" | "play" | "friend" | "local">("landing");
export const panel = signal<(typeof PANELS)[number]>("map");
export const dialog = signal<(typeof DIALOGS)[number] | null>(null);
export const question = signal<(Question & { answer(yes: boolean): void }) | null>(null);
export const user = signal<User | null>(null);
export const hero = signal<Hero | null>(null);
export const feed = signal<Feed | null>(null);
export const away = signal<Away | null>(null);
export const chosenZone = signal("");
export const chosenClass = signal("");
export const notice = signal<{ text: string; bad: boolean } | null>(null);
export const busy = signal(false);

export const serverFeed = computed(() => (feed.value instanceof ServerFeed ? feed.value : null));

/** The player's own row, while seated. */
export const myRow = computed(() => {
  const seated = serverFeed.value;
  return seated?.world.value?.heroes.find(({ id }) => id === seated.heroId);
});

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
    const answer = (yes: boolean) => resolve(((question.value = null), yes));
    question.value = { ...asked, answer };
  });
}

let noticeTimer = 0;

export function tell(text: string, bad = false): void {
  notice.value = { text, bad };
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => (notice.value = null), NOTICE_MS);
}

export const complain = (error: unknown) => tell(explain(error), true);

/** Runs one of the player's requests. A second click while it is under way does nothing. */
export async function attempt(action: () => Promise<unknown>, onError = complain): Promise<void> {
  if (busy.value) return;
  busy.value = true;
  await action().catch(onError);
  busy.value = false;
}
