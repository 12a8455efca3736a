// Going into rooms and coming out of them.
import { relica } from "../relica";
import { type Away, get, type Hero, post } from "./api";
import { bagChanged, noteFinds } from "./bag";
import type { Feed } from "./feed";
import { LocalFeed } from "./local-feed";
import { type Join, ServerFeed } from "./server-feed";
import {
  attempt,
  chosenZone,
  complain,
  feed,
  hero,
  screen,
  serverFeed,
  tell,
} from "./state";

/** Rewards come every few seconds, and each refresh is a request. */
const REFRESH_MS = 3_500;

let nextZone: string | undefined;
let heroVersion = 0;
let markingSeen: Promise<unknown> | undefined;

export function setFeed(next: Feed | null): void {
  feed.value?.close();
  feed.value = next;
}

export function setHero(next: Hero | null): void {
  heroVersion++;
  hero.value = next;
}

/** An answer that a change has overtaken is thrown away. */
export async function refreshHero(): Promise<void> {
  const asked = heroVersion;
  const fresh = hero.value && (await get<Hero>(`heroes/${hero.value.id}`));
  if (asked === heroVersion) hero.value = fresh;
}

export async function changeHero(route: string, body: object): Promise<void> {
  setHero(await post<Hero>(`heroes/${hero.value!.id}/${route}`, body));
  bagChanged();
}

/** The player has watched until now. If this is lost, the next summary only covers a longer time. */
export function markSeen(): void {
  if (hero.value && screen.value === "play")
    markingSeen = post(`heroes/${hero.value.id}/away/seen`).catch(() => {});
}

export async function sinceLastSeen(heroId: string): Promise<Away> {
  await markingSeen;
  return get<Away>(`heroes/${heroId}/away`);
}

/** Calls `action` a moment later, and no more often, however fast rewards come. */
function throttled(action: () => void): () => void {
  let [waiting, again] = [false, false];
  return function schedule() {
    if (waiting) return void (again = true);
    [waiting, again] = [true, false];
    setTimeout(() => {
      waiting = false;
      action();
      if (again) schedule();
    }, REFRESH_MS);
  };
}

// The stage reports a lost connection, so a failed refresh needs no message of its own.
const refreshQuietly = () => void (document.hidden || refreshHero().catch(() => {}));
const refreshHeroSoon = throttled(refreshQuietly);
const refreshBagSoon = throttled(() => document.hidden || bagChanged());

async function follow(join: Join, heroId?: string): Promise<void> {
  const next = await ServerFeed.open(join, heroId, { refused: complain, ended });
  next.events.subscribe((events) => {
    const mine = (wanted: string) =>
      events.filter(([kind, , , id]) => kind === wanted && id === heroId).length;
    if (mine("reward")) refreshHeroSoon();
    if (mine("level")) refreshQuietly();
    if (!mine("drop")) return;
    noteFinds(mine("drop"));
    refreshBagSoon();
  });
  setFeed(next);
}

function ended({ heroId }: ServerFeed): void {
  const zone = nextZone;
  nextZone = undefined;
  setFeed(null);
  if (!heroId) return;
  bagChanged();
  if (zone) return void enterZone(zone).catch(complain);
  tell("Back in town, with all your spoils.");
  refreshHero().catch(complain);
}

async function takeSeat(join: Join): Promise<void> {
  await follow(join, hero.value!.id);
  showScreen("play");
  await refreshHero();
  chosenZone.value = hero.value?.zone ?? chosenZone.value;
}

const enterZone = (zone: string) =>
  takeSeat((how) => relica.durable("hunt", { ...how, options: { ...how.options, zone } }));

export const enterRoom = (roomId: string) => takeSeat((how) => relica.durableById(roomId, how));

/** A hero has one seat, so one that is hunting leaves first. */
export function huntIn(zone: string): void {
  const seated = serverFeed.value;
  if (!seated) return void attempt(() => enterZone(zone));
  nextZone = zone;
  void seated.send("leave");
}

export function goToTown(): void {
  nextZone = undefined;
  void serverFeed.value?.send("leave");
}

export async function watchFriend(roomId: string): Promise<void> {
  await follow((how) => relica.durableById(roomId, how));
  markSeen();
  screen.value = "friend";
}

export function watchLocally(zone: string): void {
  const local = new LocalFeed(zone);
  setFeed(local);
  showScreen("local");
  local.run().catch((error) => {
    if (feed.value !== local) return;
    complain(error);
    showLanding();
  });
}

export function showLanding(): void {
  markSeen();
  setFeed(null);
  showScreen("landing");
}

/** Also drops a friend's link from the address, so that a reload stays here. */
function showScreen(next: typeof screen.value): void {
  history.replaceState(null, "", location.pathname + location.search);
  screen.value = next;
}

export const linkedRoom = () => new URLSearchParams(location.hash.slice(1)).get("room");

export const linkTo = (roomId: string) =>
  new URL(`#room=${encodeURIComponent(roomId)}`, location.href).href;
