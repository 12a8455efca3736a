/** What the Python in the worker hands to the page. */

export const TICKS_PER_SECOND = 20;
export const TICK_MS = 1000 / TICKS_PER_SECOND;

export type Kind = "pike" | "archer" | "rider" | "ogre";
export type SoldierRow = [side: number, kind: Kind, marched: number, hp: number, readyTick: number];
export type CastleRow = [hp: number, gold: number, income: number, mines: number, mineCost: number | null];
export type Id = number | string;

export type GameEvent =
  | [kind: "hit", tick: number, seq: number, striker: Id, target: Id, damage: number, strong: boolean]
  | [kind: "spawn" | "fall" | "mine", tick: number, seq: number, id: Id]
  | [kind: "over", tick: number, seq: number, outcome: Outcome];

export interface Frame {
  readonly tick: number;
  readonly rows: Readonly<Record<Id, SoldierRow | CastleRow>>;
  readonly events: readonly GameEvent[];
}

export interface Rules {
  lane: number;
  castleHp: number;
  rushTick: number;
  crumbleTick: number;
  mineIncome: number;
  kinds: Record<Kind, { cost: number; hp: number; swing_ticks: number; prey: Kind | "castle" }>;
}

export interface Outcome {
  winner: string | null;
  reason: "castle" | "resign" | "leave";
}

export interface Ending {
  tick: number;
  outcome: Outcome | null;
  /** Why a room ended the match, which matters if there is no outcome. */
  ending?: string;
  /** Of the state that this browser computed, if it saw the end. */
  checksum?: string;
}

export type Order = [name: "spawn", kind: Kind] | [name: "mine" | "resign"];

/** A match under way, here or on a server. */
export interface Match {
  order(order: Order): void;
}

/** What a match tells the page. It never asks the page for anything, nor waits for it. */
export interface Audience {
  seated(seat: { side: number; rival: string; speed: number }): void;
  played(frames: Frame[]): void;
  notice(text: string): void;
  /** A notice that stays until it is replaced, or emptied. */
  troubled(text: string): void;
  ended(ending: Ending): void;
  recorded(url: string): void;
  failed(error: unknown): void;
}

export const GLUE = "relica.games.lanes.browser";

export function castleOf(frame: Frame, side: number): CastleRow {
  return frame.rows[`castle${side}`] as CastleRow;
}

export function soldierOf(frame: Frame, id: Id): SoldierRow | undefined {
  return String(id).startsWith("castle") ? undefined : (frame.rows[id] as SoldierRow | undefined);
}
