// Who is playing, and their heroes, whichever tab signs in or changes them.
import { batch, signal } from "@preact/signals";
import { type Failure, type User, withBackoff } from "relica-client";
import { relica } from "../relica";
import { type Hero, loadCatalog, post } from "./api";
import { bagChanged } from "./bag";
import { catalog } from "./catalog";
import { lastPlayed, listHeroes, setHero } from "./hero";
import { catchUpQuietly, joinPortal } from "./hunting";
import { playAs, playOrCreate, watchFriend } from "./screens";
import {
  accountView,
  chosenClass,
  chosenZone,
  closeDialog,
  complain,
  confirm,
  hero,
  invitation,
  playing,
  screen,
  tell,
  user,
} from "./state";

const BANNED = 403;

const { account } = relica;

/** As of the last `loadHeroes`. */
export const heroes = signal<Hero[]>([]);

function setHeroes(all: Hero[]): void {
  batch(() => {
    heroes.value = all;
    if (!all.some(({ id }) => id === hero.value?.id)) setHero(lastPlayed(all));
  });
}

export async function loadHeroes(): Promise<void> {
  const [owner, before] = [user.value?.id, heroes.value];
  const all = owner ? await listHeroes() : [];
  if (user.value?.id === owner && heroes.value === before) setHeroes(all);
}

/** Loads what the first screen needs. */
export async function load(): Promise<void> {
  await loadCatalog();
  chosenClass.value = catalog.classes[0].id;
  chosenZone.value = catalog.zones[0].id;
  user.value = await account.recall().catch((failure: Failure) => {
    if (failure.code !== BANNED) throw failure;
    accountView.value = "signIn"; // It gives the reason.
    return null;
  });
  await loadHeroes();
}

let lastUserId: string | undefined;

async function become(next: User | null): Promise<void> {
  const before = user.value;
  user.value = next;
  if (next?.id === before?.id) return;
  lastUserId = before?.id ?? lastUserId;
  closeDialog();
  setHeroes([]);
  await withBackoff(loadHeroes);
  // A new guest is in the middle of something, and so is a builder whose sign-in had run out.
  const isBusy = next?.anonymous || (screen.value === "create" && (!next || next.id === lastUserId));
  if (user.value?.id !== next?.id || screen.value === "local") return;
  const roomId = invitation.value?.roomId;
  if (roomId && (screen.value === "friend" || (hero.value && !isBusy))) watchFriend(roomId);
  else if (next && !roomId && !isBusy) playOrCreate();
}

export function followAccount(): void {
  account.on("change", (next) => become(next).catch(complain));
  account.on("lost", ({ why }) => (accountView.value = why === "elsewhere" ? null : "signIn"));
  relica.tabs.on("change", (what) => {
    if (what.endsWith("/watching")) return;
    if (!playing.value) return loadHeroes().catch(() => {});
    bagChanged();
    catchUpQuietly();
  });
}

/** A visitor becomes a guest here, and not before, so that looking around makes no account. */
export async function createHero(name: string): Promise<void> {
  const roomId = invitation.value?.roomId;
  await account.recallOrBecomeGuest();
  const created = await post<Hero>("heroes", { name, class: chosenClass.value });
  heroes.value = [...heroes.value.filter(({ id }) => id !== created.id), created];
  playAs(created);
  if (roomId) await joinPortal(roomId).catch(complain);
}

export async function deleteHero({ id, name, level }: Hero): Promise<void> {
  const text = `${name}, level ${level}, will be gone for good, with all their gold and gear.`;
  if (!(await confirm({ title: "Delete this hero?", text, yes: "Delete for good" }))) return;
  setHeroes(await post<Hero[]>(`heroes/${id}/delete`));
  if (!hero.value) playOrCreate();
  tell(`${name} has been deleted.`);
}
