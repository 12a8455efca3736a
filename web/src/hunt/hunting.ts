// Taking the hero into portals and out of them, and following where other tabs and devices take it.
import { signal } from "@preact/signals";
import { relica } from "../relica";
import type { Hero } from "./api";
import { bagChanged, noteFinds } from "./bag";
import { refreshHero, setHero } from "./hero";
import { type Join, portal, ServerFeed } from "./server-feed";
import { chosenZone, complain, feed, hero, playing, serverFeed, setFeed, tell } from "./state";

/** Finds can come every few seconds, and each look into the bag is a request. */
const BAG_REFRESH_MS = 3_500;

/** The id of the hero that this tab is moving. */
export const travelling = signal<string | null>(null);
/** Whether the next portal is closed to strangers. */
export const wantsPrivate = signal(false);

let bagTimer = 0;

function refreshBagSoon(): void {
  bagTimer ||= window.setTimeout(() => {
    bagTimer = 0;
    if (!document.hidden) bagChanged();
  }, BAG_REFRESH_MS);
}

/** The stage reports a lost connection, and the next refresh is only seconds away. */
export const catchUpQuietly = () => void catchUp().catch(() => {});

/** Fetches the hero, and shows the place where it is. */
export async function catchUp(ask?: (id: string) => Promise<Hero>): Promise<void> {
  const id = playing.value;
  await refreshHero(ask);
  if (id && id !== travelling.value) await follow(id);
}

/** Only for a hero that was just fetched, since joining would seat again one that has left. */
async function follow(heroId: string): Promise<void> {
  if (playing.value !== heroId) return;
  const { roomId } = hero.value!;
  if (roomId === (serverFeed.value?.roomId ?? null)) return;
  setFeed(null);
  if (roomId) await relica.pending.once(`follow ${roomId}`, () => takeSeat(heroId, portal(roomId)));
}

async function takeSeat(heroId: string, join: Join): Promise<void> {
  const next = await ServerFeed.open(join, heroId, { refused: complain, ended });
  if (playing.value !== heroId) return next.close();
  next.events.subscribe((events) => {
    const mine = (wanted: string) =>
      events.filter(([kind, , , id]) => kind === wanted && id === heroId).length;
    if (mine("level") && !document.hidden) catchUpQuietly();
    if (!mine("drop")) return;
    noteFinds(mine("drop"));
    refreshBagSoon();
  });
  setFeed(next);
  setHero({ ...hero.value!, roomId: next.roomId });
  await refreshHero();
  if (playing.value !== heroId) return;
  chosenZone.value = hero.value!.zone ?? chosenZone.value;
  wantsPrivate.value = hero.value!.private ?? wantsPrivate.value;
}

function standInTown(): void {
  setFeed(null);
  setHero({ ...hero.value!, roomId: null });
  bagChanged();
}

/** It says nothing, since a hero that was moved elsewhere may be between two portals. */
function ended(seated: ServerFeed): void {
  if (feed.value !== seated) return;
  standInTown();
  if (travelling.value !== seated.heroId) catchUpQuietly();
}

/** A hero has one seat, so one that is hunting leaves first. */
async function travel(join?: Join): Promise<void> {
  const id = playing.value!;
  travelling.value = id;
  try {
    if (!serverFeed.value) await refreshHero().then(() => follow(id));
    if (playing.value === id) await serverFeed.value?.send("leave");
    if (playing.value !== id) return;
    standInTown();
    await (join ? takeSeat(id, join) : refreshHero());
  } finally {
    if (travelling.value === id) travelling.value = null;
  }
}

export const huntIn = (zone: string, isPrivate = wantsPrivate.value) =>
  travel((how) =>
    relica.durable("hunt", { ...how, options: { ...how.options, zone, private: isPrivate } }),
  );

export const joinPortal = (roomId: string) => travel(portal(roomId));

export async function goToTown(): Promise<void> {
  await travel();
  if (playing.value && !hero.value!.roomId) tell("Back in town, with all your spoils.");
}
