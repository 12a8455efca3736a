// A hunt's frame rows and events, as docs/games/hunt.md lists them.
import { named, type View } from "relica-client";
import { catalog } from "./catalog";

export const SEATS = [0, 1, 2, 3];
export const MONSTER_SEAT = 4;
const WORLD_ROW = 5;

export const FLEETING = [
  "swing",
  "answer",
  "riposte",
  "cover",
  "slam",
  "strike",
  "heal",
  "barrier",
  "status",
  "dot",
  "regen",
  "potion",
  "expire",
];

export type HuntEvent = [kind: string, tick: number, seq: number, ...values: any[]];

export interface FighterRow {
  hp: number;
  health: number;
  barrier: number;
  statuses: number;
}

export interface HeroRow extends FighterRow {
  seat: number;
  stamina: number;
  xp: number;
  chests: number;
  status: "hunting" | "resting" | "camped";
  untilTick: number;
  level: number;
  auto: number;
  belt: string;
  drunk: string;
  id: string;
  name: string;
  class: string;
}

export interface MonsterRow extends FighterRow {
  kind: number;
  kills: number;
  slamTick: number;
}

interface WorldRow {
  zone: string;
  weather: number;
  weatherTick: number;
  bossTick: number;
}

export interface World extends WorldRow {
  heroes: HeroRow[];
  /** Null in a still scene, which has no fight. */
  monster: MonsterRow | null;
}

const HERO_FIELDS = [
  "hp",
  "stamina",
  "barrier",
  "statuses",
  "xp",
  "chests",
  "status",
  "untilTick",
  "health",
  "level",
  "auto",
  "belt",
  "drunk",
  "id",
  "name",
  "class",
] as const;
const MONSTER_FIELDS = [
  "hp",
  "barrier",
  "statuses",
  "health",
  "kind",
  "kills",
  "slamTick",
] as const;
const WORLD_FIELDS = ["zone", "weather", "weatherTick", "bossTick"] as const;

export function readWorld(view: View): World {
  const seats = SEATS.filter((seat) => view.has(seat));
  return {
    ...named<WorldRow>(WORLD_FIELDS, view.get(WORLD_ROW)!),
    monster: named<MonsterRow>(MONSTER_FIELDS, view.get(MONSTER_SEAT)!),
    heroes: seats.map((seat) => ({ ...named<HeroRow>(HERO_FIELDS, view.get(seat)!), seat })),
  };
}

/** Heroes standing before a quiet portal, for the screens that have no room behind them. */
export function stillWorld(zone: string, classes: string[], weather = 0): World {
  const idle = {
    hp: 1,
    health: 1,
    barrier: 0,
    statuses: 0,
    stamina: 0,
    xp: 0,
    chests: 0,
    level: 1,
  };
  const blank = {
    untilTick: 0,
    auto: 0,
    belt: "",
    drunk: "",
    name: "",
    status: "hunting",
  } as const;
  const heroes = classes.map((id, seat) => ({ ...idle, ...blank, seat, id, class: id }));
  return { zone, weather, weatherTick: 0, bossTick: 0, heroes, monster: null };
}

/** A row's `belt` or `drunk`, by potion index. */
export function readPairs(pairs: string): Map<number, number> {
  const split = (pair: string) => pair.split(":").map(Number) as [number, number];
  return new Map(pairs ? pairs.split(",").map(split) : []);
}

export const statusesOf = (row: FighterRow) =>
  catalog.statuses.filter(({ index }) => Math.floor(row.statuses / 2 ** index) % 2);
