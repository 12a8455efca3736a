// What each event looks like. Every figure drawn here comes in the event itself.
import { lighter } from "../art/pen";
import * as props from "../art/props";
import { byId, byIndex, catalog } from "../catalog";
import { figure } from "../words";
import { type HuntEvent, MONSTER_SEAT } from "../world";
import type { Effects } from "./effects";
import type { HeroFigure, MonsterFigure } from "./figures";

type Fighter = HeroFigure | MonsterFigure;

export interface Cast {
  heroes: Map<number, HeroFigure>;
  monster: MonsterFigure;
}

const [MISS, CRIT] = [0, 2];
const [WHITE, YELLOW, RED, GREEN, BLUE, GREY] = [
  "#ffffff",
  "#ffd23f",
  "#ff7b6b",
  "#8ff0a0",
  "#a8dcff",
  "#d4d0e4",
];
const MISSILES = { bow: props.arrow, staff: props.fireball } as Record<
  string,
  typeof props.arrow | undefined
>;
const LOOT_FROM = { x: 654, y: 400 };

export function cue(
  [kind, , , a, b, c, d]: HuntEvent,
  { heroes, monster }: Cast,
  effects: Effects,
): void {
  const at = (key: number | string): Fighter | undefined =>
    key === MONSTER_SEAT
      ? monster
      : (heroes.get(key as number) ?? [...heroes.values()].find(({ heroId }) => heroId === key));
  const subject = at(a);
  const say = (who: Fighter | undefined, text: string, colour: string, size?: number) =>
    who && effects.say(who.overhead, text, colour, size);

  const blow = (target: Fighter | undefined, damage: number, outcome = 1) => {
    if (!target) return;
    if (outcome === MISS) return say(target, "miss", GREY, 20);
    const colour = target === monster ? WHITE : RED;
    target.flinch();
    if (outcome !== CRIT) return say(target, figure(damage), colour, 30);
    say(target, `${figure(damage)}!`, target === monster ? YELLOW : RED, 44);
    effects.burst(props.spark(YELLOW), target.chest, 6);
  };
  const attack = (hero: HeroFigure | undefined) => {
    if (!hero) return;
    const missile = MISSILES[hero.heroClass.weapon];
    hero.swing(missile ? -8 : monster.x - hero.x - 130);
    if (missile) effects.shoot(missile, hero.chest, monster.chest);
    else effects.flash(props.slash, monster.chest, 1.2);
  };
  const skill = (colour: string) => {
    const target = at(b);
    if (subject && d !== undefined) say(subject, subject.skillName(d), lighter(colour), 19);
    if (target) effects.burst(props.spark(colour), target.chest, 4, 55);
  };

  switch (kind) {
    case "swing":
      attack(heroes.get(a));
      return blow(monster, b, c);
    case "riposte":
      say(subject, "Riposte", BLUE, 19);
      return blow(monster, b);
    case "answer":
      monster.lunge(36);
      return blow(subject, b, c);
    case "cover":
      return say(subject, "Cover", BLUE, 19);
    case "slam":
      return effects.shake();
    case "strike":
      skill(YELLOW);
      return blow(at(b), c);
    case "heal":
      skill(GREEN);
      return c && say(at(b), `+${figure(c)}`, GREEN);
    case "barrier":
      return skill(BLUE);
    case "status":
      return skill(byIndex(catalog.statuses, c).colour);
    case "dot":
      return say(subject, figure(b), lighter(byIndex(catalog.statuses, c).colour, 0.2), 22);
    case "regen":
      return b && say(subject, `+${figure(b)}`, GREEN, 20);
    case "expire":
      return say(subject, `${byIndex(catalog.potions, b).name} fades`, GREY, 17);
    case "kill":
      return effects.burst(props.spark(monster.monster.colour), monster.chest, 8, 110);
    case "enemy":
      return b && effects.shake();
    case "death":
      return say(subject, "Fallen!", RED, 28);
  }
  if (subject) cueGain(kind, [b, c, d], subject, effects);
}

function cueGain(
  kind: string,
  [b, c, d]: any[],
  { chest, overhead }: Fighter,
  effects: Effects,
): void {
  switch (kind) {
    case "potion": {
      const { colour, name } = byIndex(catalog.potions, b);
      effects.burst(props.spark(colour), chest, 6);
      return effects.say(overhead, c ? `+${figure(c)}` : name, c ? GREEN : lighter(colour));
    }
    case "reward":
      effects.award(props.coin, LOOT_FROM, chest, 1, 60);
      return effects.say(overhead, `+${figure(b)} gold`, YELLOW, 17);
    case "drop": {
      const rarity = byId(catalog.rarities, c);
      effects.award(props.gear(b, byId(catalog.bands, d).colour), LOOT_FROM, chest, 1.4, 700);
      return effects.say(
        chest,
        `${rarity.name} ${byId(catalog.slots, b).name}`,
        lighter(rarity.colour, 0.25),
        22,
      );
    }
    case "chest":
      effects.award(props.chest, LOOT_FROM, chest, 1.4, 700);
      return effects.say(overhead, "A chest!", YELLOW);
    case "opened":
      return effects.burst(props.coin, chest, 7, 90);
    case "level":
      effects.burst(props.spark(YELLOW), chest, 10, 110);
      return effects.say(overhead, `Level ${b}!`, YELLOW, 34);
  }
}
