/** What the server says, as types. Lengths are metres, and angles degrees clockwise from north. */

export const TICK_MS = 50;
export const SIDE_COLOURS = ["#5cb8ff", "#ff6b5e", "#ffd04d", "#6fe08d"];

export interface ShipClass {
  title: string;
  summary: string;
  length: number;
  hull: number;
  speed: number;
  closestToWind: number;
  guns: number;
  broadside: number;
  range: number;
  reloadSeconds: number;
}

export interface Rules {
  maxShips: number;
  sides: string[];
  seaRadius: number;
  nightfallTick: number;
  gunArc: number;
  classes: Record<string, ShipClass>;
}

export interface Entry {
  class: string;
  side: number;
}

export type Slots = Record<string, Entry & { name: string }>;

export interface Outcome {
  winner: number | null;
  cause: "struck" | "nightfall";
  damage: number[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Ship extends Point {
  slot: string;
  name: string;
  side: number;
  kind: ShipClass;
  heading: number;
  speed: number;
  /** From -1, hard to port, to 1. */
  rudder: number;
  sail: number;
  /** Shares of what she began with. */
  hull: number;
  rigging: number;
  /** How far each battery has reloaded, from 0 to 1: port, then starboard. */
  loaded: number[];
  npc: boolean;
  struck: boolean;
}

/** The battle at one instant, which may lie between two frames. */
export interface Moment {
  tick: number;
  ships: Ship[];
  wind: number;
  flagship: string | null;
  signal: string;
}

export const radians = (degrees: number) => (degrees * Math.PI) / 180;
export const clamp = (value: number, low: number, high: number) => Math.min(high, Math.max(low, value));
export const distance = (a: Point, b: Point) => Math.hypot(b.x - a.x, b.y - a.y);
export const bearing = (from: Point, to: Point) => (Math.atan2(to.x - from.x, from.y - to.y) * 180) / Math.PI;
export const beamOf = (ship: Ship, battery: number) => ship.heading + (battery ? 90 : -90);

/** The shorter way round, positive if clockwise. */
export function turnBetween(start: number, end: number): number {
  return ((((end - start) % 360) + 540) % 360) - 180;
}

export function ahead(from: Point, heading: number, metres: number): Point {
  const angle = radians(heading);
  return { x: from.x + Math.sin(angle) * metres, y: from.y - Math.cos(angle) * metres };
}

export function enemiesOf(ship: Ship, moment: Moment): Ship[] {
  return moment.ships.filter((other) => other.side !== ship.side && !other.struck);
}

/** Whether a broadside fired now would have a target. */
export function bears(ship: Ship, battery: number, moment: Moment, rules: Rules): boolean {
  return enemiesOf(ship, moment).some(
    (enemy) =>
      distance(ship, enemy) <= ship.kind.range &&
      Math.abs(turnBetween(beamOf(ship, battery), bearing(ship, enemy))) <= rules.gunArc,
  );
}

export function pointOfSail(ship: Ship, wind: number): string {
  const off = Math.abs(turnBetween(ship.heading, wind));
  if (off < ship.kind.closestToWind - 4) return "In irons";
  if (off < 75) return "Close-hauled";
  if (off < 105) return "Beam reach";
  return off < 155 ? "Broad reach" : "Running";
}
