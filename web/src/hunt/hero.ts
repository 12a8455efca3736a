// The page's copy of the chosen hero, which replies that come out of order cannot make older.
import { batch } from "@preact/signals";
import { Failure, newKey } from "relica-client";
import { relica } from "../relica";
import { get, type Hero, post } from "./api";
import { bagChanged, forgetBag } from "./bag";
import { chosenZone, hero, screen } from "./state";

const LAST_HERO = "relica-hunt-hero";
const NOT_FOUND = 404;
/** Twice is as good as once for these. Under the key of an old, lost reply, a new one would do nothing. */
const HARMLESS_TO_REPEAT = ["equip", "unequip", "talents"];

/** Requests and changes are numbered as they begin. */
let [latest, shown] = [0, 0];

export const listHeroes = () => get<Hero[]>("heroes");

export const lastPlayed = (heroes: Hero[]): Hero | null =>
  heroes.find(({ id }) => id === localStorage.getItem(LAST_HERO)) ?? heroes[0] ?? null;

export function setHero(next: Hero | null): void {
  shown = ++latest;
  batch(() => {
    if (next && next.id !== hero.value?.id) {
      localStorage.setItem(LAST_HERO, next.id);
      chosenZone.value = next.zone ?? next.zones.at(-1)!;
      forgetBag();
    }
    if (!next && screen.value === "play") screen.value = "landing";
    hero.value = next;
  });
}

/** If the hero was deleted elsewhere, another takes its place. */
export async function refreshHero(ask = (id: string) => get<Hero>(`heroes/${id}`)): Promise<void> {
  if (!hero.value) return;
  const number = ++latest;
  try {
    const fresh = await ask(hero.value.id);
    if (number > shown) [shown, hero.value] = [number, fresh];
  } catch (error) {
    if (Failure.of(error).code !== NOT_FOUND) throw error;
    const heroes = await listHeroes();
    if (number > shown) setHero(lastPlayed(heroes));
  }
}

/** Asked for again while it is under way, the same change is still made once. */
export function changeHero(route: string, body: object): Promise<void> {
  const { id } = hero.value!;
  return relica.pending.once(JSON.stringify([id, route, body]), async () => {
    const before = shown;
    try {
      const sent = HARMLESS_TO_REPEAT.includes(route) ? { ...body, key: newKey() } : body;
      const changed = await post<Hero>(`heroes/${id}/${route}`, sent);
      // Of two replies that crossed, either may be the newer.
      if (shown === before) setHero(changed);
      else await refreshHero().catch(() => {});
    } catch (error) {
      // A lost reply may hide a change, and a refusal often means that the page was out of date.
      refreshHero().catch(() => {});
      throw error;
    } finally {
      bagChanged();
    }
  });
}
