// Who is playing, with which hero, and what happened while they were away.
import { type Away, client, codeOf, get, type Hero, loadCatalog, post, type User } from "./api";
import { catalog } from "./catalog";
import {
  enterRoom,
  linkedRoom,
  refreshHero,
  setFeed,
  setHero,
  showLanding,
  watchFriend,
} from "./hunting";
import {
  away,
  bagVersion,
  chosenClass,
  chosenZone,
  complain,
  dialog,
  hero,
  screen,
  tell,
  unseenFinds,
  user,
} from "./state";

const LAST_HERO = "relica-hunt-hero";
/** Shorter absences, such as a reload or a glance at another tab, get no summary. */
const AWAY_CLOSED_MS = 5_000;
const AWAY_HIDDEN_MS = 60_000;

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
  if (!client.auth.token) return;
  try {
    user.value = (await client.auth.getUserData<User>()).user;
    setHero(await lastHero());
  } catch (error) {
    if (codeOf(error) !== 401) throw error;
    await client.auth.signOut();
  }
}

/** Goes where the address points: to a friend's portal, or else to the player's own hero. */
export async function arrive(): Promise<void> {
  const roomId = linkedRoom();
  if (roomId && roomId !== hero.value?.roomId) {
    try {
      return await watchFriend(roomId);
    } catch (error) {
      if (codeOf(error) === 522) tell("That hunt has ended. Ask your friend for a new link.", true);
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
  if (hero.value?.id !== next.id) markSeen();
  setFeed(null);
  choose(next);
  [screen.value, dialog.value] = ["play", null];
  if (next.roomId) await enterRoom(next.roomId);
  await lookBack(AWAY_CLOSED_MS);
}

function choose(next: Hero): void {
  localStorage.setItem(LAST_HERO, next.id);
  setHero(next);
  unseenFinds.value = 0;
  chosenZone.value = next.zone ?? next.zones.at(-1)!;
}

export function startCreating(): void {
  markSeen();
  setFeed(null);
  [screen.value, dialog.value] = ["create", null];
}

/** A visitor becomes a guest here, and not before, so that looking around makes no account. */
export async function createHero(name: string): Promise<void> {
  user.value ??= (await client.auth.signInAnonymously<User>()).user;
  const created = await post<Hero>("heroes", { name, class: chosenClass.value });
  const roomId = linkedRoom();
  await playAs(created);
  if (roomId) await enterRoom(roomId).catch(complain);
}

/** A guest who registers keeps the same account, and so the same heroes. */
export async function register(email: string, password: string): Promise<void> {
  user.value = (await client.auth.registerWithEmailAndPassword<User>(email, password)).user;
  dialog.value = null;
  if (hero.value) tell("Registered. Your heroes now follow you to any browser.");
  else startCreating();
}

export async function signIn(email: string, password: string): Promise<void> {
  user.value = (await client.auth.signInWithEmailAndPassword<User>(email, password)).user;
  setHero(await lastHero());
  dialog.value = null;
  if (hero.value) await arrive();
  else startCreating();
}

export async function signOut(): Promise<void> {
  markSeen();
  showLanding();
  setHero(null);
  user.value = dialog.value = null;
  await client.auth.signOut();
}

async function lookBack(leastMs: number): Promise<void> {
  const summary = await get<Away>(`heroes/${hero.value!.id}/away`);
  if (summary.awayMs >= leastMs && (summary.xp || summary.gold)) away.value = summary;
}

/** If this is lost, the next summary only covers a longer time. */
export function markSeen(): void {
  if (hero.value && screen.value === "play")
    post(`heroes/${hero.value.id}/away/seen`).catch(() => {});
}

export function onVisibilityChange(): void {
  if (screen.value !== "play" || away.value) return;
  if (document.hidden) return markSeen();
  bagVersion.value++;
  Promise.all([refreshHero(), lookBack(AWAY_HIDDEN_MS)]).catch(complain);
}
