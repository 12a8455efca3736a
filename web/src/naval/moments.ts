/** From the rows of two frames to the ships between them. */

import { named } from "relica-client";

import { TICK_MS, clamp, turnBetween, type Moment, type Rules, type Ship, type Slots } from "./model";
import type { Between } from "./playout";

const FIELDS = [
  ...["x", "y", "heading", "speed", "rudder", "sail", "hull", "rigging"],
  ...["portLoadedAt", "starboardLoadedAt", "npc"],
] as const;

type Row = Record<string, number>;

export function momentOf(between: Between, slots: Slots, rules: Rules): Moment {
  const [wind, flagship, signal] = between.after.get("sea") as [number, number | null, string];
  return {
    tick: between.tick,
    ships: Object.keys(slots).map((slot) => shipOf(slot, between, slots, rules)),
    wind,
    flagship: flagship === null ? null : String(flagship),
    signal,
  };
}

function shipOf(slot: string, between: Between, slots: Slots, rules: Rules): Ship {
  const { tick, share } = between;
  const [before, after] = [between.before, between.after].map((view) => named<Row>(FIELDS, view.get(Number(slot))!));
  const blend = (field: string) => before[field] + (after[field] - before[field]) * share;
  const current = share < 1 ? before : after;
  const kind = rules.classes[slots[slot].class];
  const loaded = (dueTick: number) => clamp(1 - ((dueTick - tick) * TICK_MS) / (kind.reloadSeconds * 1000), 0, 1);
  return {
    slot,
    name: slots[slot].name,
    side: slots[slot].side,
    kind,
    x: blend("x") / 10 - rules.seaRadius,
    y: blend("y") / 10 - rules.seaRadius,
    heading: before.heading / 10 + turnBetween(before.heading / 10, after.heading / 10) * share,
    speed: blend("speed"),
    rudder: blend("rudder") / 4,
    sail: after.sail,
    hull: current.hull / kind.hull,
    rigging: current.rigging / 100,
    loaded: [loaded(after.portLoadedAt), loaded(after.starboardLoadedAt)],
    npc: Boolean(after.npc),
    struck: current.hull === 0,
  };
}
