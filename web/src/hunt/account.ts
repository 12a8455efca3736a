// Who is playing, with which hero, and what happened while they were away.
import { Failure } from "relica-client";
import { relica } from "../relica";
import { get, type Hero, loadCatalog, post } from "./api";
import { bagChanged, forgetBag } from "./bag";
import { catalog } from "./catalog";
import {
  enterRoom,
  linkedRoom,
  markSeen,
  refreshHero,
  setFeed,
  setHero,
  showLanding,
  sinceLastSeen,
  watchFriend,
} from "./hunting";
import {
  away,
  chosenClass,
  chosenZone,
  complain,
  dialog,
  hero,
  screen,
  tell,
  user,
} from "./state";

const LAST_HERO = "relica-hunt-hero";
/** Shorter absences, such as a reload or a glance at another tab, get no summary. */
const AWAY_CLOSED_MS = 5_000;
const AWAY_HIDDEN_MS = 60_000;

const { account } = relica;
account.on("change", (changed) => (user.value = changed));
account.on("lost", () => location.reload());

export const listHeroes = () => get<Hero[]>("heroes");

async function lastHero(): Promise<Hero | null> {
  const heroes = await listHeroes();
  return heroes.find(({ id }) => id === localStorage.getItem(LAST_HERO)) ?? heroes[0] ?? null;
}

/** Loads what the first screen needs. */
export async function load(): Promise<void> {
  await loadCatalog();
  chosenClass.value = catalog.classes[0].id;
  chosenZone.value = catalog.zones[0].id;
  await account.recall().catch((failure: Failure) => {
    if (failure.code !== 403) throw failure;
    complain(failure); // It holds the reason for a ban.
  });
  if (user.value) setHero(await lastHero());
}

/** Goes where the address points: to the title, a friend's portal, or else to the player's own hero. */
export async function arrive(): Promise<void> {
  if (location.hash === "#games") return showLanding();
  const roomId = linkedRoom();
  if (roomId && roomId !== hero.value?.roomId) {
    try {
      return await watchFriend(roomId);
    } catch (error) {
      if (Failure.of(error).code === 522)
        tell("That hunt has ended. Ask your friend for a new link.", true);
      else complain(error);
    }
  }
  await resume();
}

export async function resume(): Promise<void> {
  showLanding();
  if (hero.value) await playAs(await get<Hero>(`heroes/${hero.value.id}`));
}

export async function playAs(next: Hero): Promise<void> {
  markSeen();
  setFeed(null);
  choose(next);
  [screen.value, dialog.value] = ["play", null];
  if (next.roomId) await enterRoom(next.roomId);
  await lookBack(AWAY_CLOSED_MS);
}

function choose(next: Hero): void {
  localStorage.setItem(LAST_HERO, next.id);
  setHero(next);
  forgetBag();
  chosenZone.value = next.zone ?? next.zones.at(-1)!;
}

export function startCreating(): void {
  markSeen();
  setFeed(null);
  [screen.value, dialog.value] = ["create", null];
}

/** A visitor becomes a guest here, and not before, so that looking around makes no account. */
export async function createHero(name: string): Promise<void> {
  await account.recallOrBecomeGuest();
  const created = await post<Hero>("heroes", { name, class: chosenClass.value });
  const roomId = linkedRoom();
  await playAs(created);
  if (roomId) await enterRoom(roomId).catch(complain);
}

export async function register(email: string, password: string): Promise<void> {
  await account.register(email, password);
  if (!hero.value) setHero(await lastHero()); // Another tab may have made one.
  dialog.value = null;
  if (hero.value) tell("Registered. Your heroes now follow you to any browser.");
  else startCreating();
}

export async function signIn(email: string, password: string): Promise<void> {
  await account.signIn(email, password);
  const last = await lastHero();
  // Off the guest's screen first, or the account's hero would count as watched.
  setFeed(null);
  screen.value = "landing";
  setHero(last);
  dialog.value = null;
  if (hero.value) await arrive();
  else startCreating();
}

export async function signOut(): Promise<void> {
  showLanding();
  setHero(null);
  dialog.value = null;
  await account.signOut();
}

async function lookBack(leastMs: number): Promise<void> {
  const summary = await sinceLastSeen(hero.value!.id);
  if (summary.awayMs >= leastMs && (summary.xp || summary.gold)) away.value = summary;
}

export function onVisibilityChange(): void {
  if (screen.value !== "play" || away.value) return;
  if (document.hidden) return markSeen();
  bagChanged();
  Promise.all([refreshHero(), lookBack(AWAY_HIDDEN_MS)]).catch(complain);
}
