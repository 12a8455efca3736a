// How figures, times and errors are put to a player.
import { Failure } from "relica-client";
import { type Stats, TICK_MS } from "./catalog";

const STAT_NAMES: Record<string, string> = {
  health: "Health",
  attack: "Attack",
  armor: "Armour",
  vigor: "Max health",
  might: "Damage",
  ward: "Protection",
  accuracy: "Accuracy",
  dodge: "Dodge",
  crit: "Crit chance",
  ferocity: "Crit damage",
  riposte: "Riposte",
  leech: "Life steal",
  mending: "Healing",
  affliction: "Affliction",
  focus: "Skill chance",
  aggression: "Aggression",
  cover: "Cover allies",
  greed: "Gold found",
  wisdom: "XP gained",
  luck: "Luck",
};
const AMOUNTS = ["health", "attack", "armor"];

// Made once, since a format costs far more to make than to use, and bars are lettered every frame.
const IN_FULL = new Intl.NumberFormat("en");
const ROUNDED = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const figure = (value: number) => (Math.abs(value) >= 100_000 ? ROUNDED : IN_FULL).format(value);

export const counted = (count: number, noun: string) =>
  `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export const statName = (stat: string) => STAT_NAMES[stat] ?? stat;

/** Rates arrive per 1,000. */
export const statValue = (stat: string, value: number) =>
  AMOUNTS.includes(stat) ? figure(value) : `${value / 10}%`;

export const statChange = (stat: string, value: number) =>
  (value < 0 ? "−" : "+") + statValue(stat, Math.abs(value));

export const statsText = (stats: Stats) =>
  Object.entries(stats)
    .map(([stat, value]) => `${statChange(stat, value)} ${statName(stat)}`)
    .join(", ");

export function duration(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return counted(Math.floor(hours / 24), "day");
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min` : `${Math.round(ms / 1000)} s`;
}

export function countdown(ticks: number): string {
  const seconds = Math.max(0, Math.ceil((ticks * TICK_MS) / 1000));
  if (seconds >= 3600) return duration(seconds * 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export const explain = (error: unknown) => Failure.of(error).message;
