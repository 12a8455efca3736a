// Lasting events, as lines to read.
import { byId, byIndex, catalog } from "./catalog";
import { figure } from "./words";
import type { HuntEvent, World } from "./world";

export interface Line {
  seq: number;
  text: string;
  colour?: string;
}

const [GOOD, BAD, GOLDEN] = ["#8ff0b0", "#ff8f8f", "#ffd76a"];

/** `world` is as it was before these events, which arrive ahead of their frame. */
export function journalLines(events: readonly HuntEvent[], world: World): Line[] {
  const who = (key: string | number) =>
    world.heroes.find(({ id, seat }) => id === key || seat === key)?.name ?? "A newcomer";
  const monster = (index: number) => byIndex(catalog.monsters, index).name;
  const spoils = (tick: number, after: number) => {
    const paid = events.filter(
      ([kind, at, seq]) => kind === "reward" && at === tick && seq > after,
    );
    const total = (field: number) => figure(paid.reduce((sum, reward) => sum + reward[field], 0));
    return `${total(4)} gold, ${total(5)} XP`;
  };
  const tell = ([kind, tick, seq, a, b, c, d]: HuntEvent): [string, string?] | undefined => {
    switch (kind) {
      case "kill":
        return [`${monster(a)} slain: ${spoils(tick, seq)}`];
      case "level":
        return [`${who(a)} reaches level ${b}`, GOOD];
      case "death":
        return [`${who(a)} falls, and rests a while`, BAD];
      case "camp":
        return [`${who(a)} makes camp`];
      case "ready":
        return [`${who(a)} takes the field`];
      case "left":
        return [`${who(a)} returns to town`];
      case "chest":
        return [`${who(a)} finds a chest`, GOLDEN];
      case "opened":
        return [`${who(a)} opens a chest`, GOLDEN];
      case "omen":
        return [`${monster(a)} is coming`, BAD];
      case "weather":
        return [`The weather turns: ${byIndex(catalog.weather, a).name}`];
      case "drop": {
        const rarity = byId(catalog.rarities, c);
        const item = `${rarity.name} ${byId(catalog.bands, d).name} ${byId(catalog.slots, b).name}`;
        return [`${who(a)} finds: ${item}`, rarity.colour];
      }
    }
  };
  return events.flatMap((event) => {
    const told = tell(event);
    return told ? [{ seq: event[2], text: told[0], colour: told[1] }] : [];
  });
}
