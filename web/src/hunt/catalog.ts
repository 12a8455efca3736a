// The parts of `GET /api/catalog` that the page uses. Every figure in it is the engine's.

export type Stats = Record<string, number>;
export type Weapon = "shield" | "axe" | "bow" | "staff" | "mace" | "rapier";
export type Scenery = "forest" | "swamp" | "desert" | "cave" | "snow" | "volcano" | "void";
export type Shape =
  | "blob"
  | "beast"
  | "insect"
  | "plant"
  | "serpent"
  | "spirit"
  | "humanoid"
  | "golem"
  | "bird"
  | "dragon";

interface Entry {
  id: string;
  name: string;
  index: number;
}
type Coloured = Entry & { colour: string };
type Fighter = Coloured & { skills: { name: string; level: number }[] };

export type Talent = { id: string; name: string; level: number; ranks: number; stats: Stats };
export type HeroClass = Fighter & { blurb: string; weapon: Weapon; talents: Talent[] };
export type Monster = Fighter & { shape: Shape; size: number };
export type GameMap = Entry & { scenery: Scenery; sky: string; ground: string; accent: string };
export type Weather = Coloured & { heroes: Stats; monsters: Stats };
export type Potion = Coloured & { price: number; heal: number; lasts_ticks: number; stats: Stats };
export type Zone = Entry & {
  map: string;
  level: number;
  monsters: string[];
  boss: string;
  gold: number;
  xp: number;
  band: string;
};

export interface Catalog {
  classes: HeroClass[];
  monsters: Monster[];
  maps: GameMap[];
  zones: Zone[];
  weather: Weather[];
  potions: Potion[];
  statuses: Coloured[];
  rarities: Coloured[];
  bands: Coloured[];
  slots: Entry[];
  itemCount: number;
  levelXp: number[];
  rules: { load_swings: number; camp_ticks_per_swing: number };
}

export const TICK_MS = 50;

/** Filled before the first render, and again after a reconnection, in case of a deploy. */
export const catalog = {} as Catalog;

/** An id that the content has since dropped gives the table's first entry. */
export function byId<T extends Entry>(table: T[], id: string | null): T {
  return table.find((entry) => entry.id === id) ?? table[0];
}

export const byIndex = <T extends Entry>(table: T[], index: number): T => table[index] ?? table[0];
