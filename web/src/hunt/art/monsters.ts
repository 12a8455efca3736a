import type { Monster, Shape } from "../catalog";
import * as creatures from "./creatures";
import { type Art, GOLD, oval, type Pen } from "./pen";

/** A shape's usual drawing, then others that a word in the monster's id picks. */
const DRAWINGS: Record<Shape, [creatures.Creature, ...[RegExp, creatures.Creature][]]> = {
  blob: [creatures.blob, [/toad|frog/, creatures.toad]],
  beast: [creatures.wolf, [/boar|tusk/, creatures.boar], [/jaw/, creatures.crocodile]],
  insect: [
    creatures.beetle,
    [/wasp/, creatures.wasp],
    [/moth/, creatures.moth],
    [/spinner|spider/, creatures.spider],
  ],
  plant: [creatures.stump, [/spore|mildew/, creatures.mushroom]],
  serpent: [creatures.serpent],
  spirit: [creatures.spirit],
  humanoid: [creatures.raider, [/miner|king/, creatures.skeleton], [/imp/, creatures.imp]],
  golem: [creatures.golem],
  bird: [creatures.bird, [/bat/, creatures.bat]],
  dragon: [creatures.dragon],
};

function crown(pen: Pen): void {
  pen.part("M-15 2L-19-20L-8-11L0-25L8-11L19-20L15 2Z", GOLD);
  pen.flat(oval(0, -6, 3), "#e8455a");
}

/** `scale` is baked in, so that a mini-boss stays sharp. */
export function monsterArt(monster: Monster, crowned: boolean, scale = 1): Art {
  const [usual, ...others] = DRAWINGS[monster.shape];
  const creature = others.find(([word]) => word.test(monster.id))?.[1] ?? usual;
  return {
    key: `monster/${monster.id}/${crowned}/${scale}`,
    box: [-116 * scale, -180 * scale, 232 * scale, 188 * scale],
    draw: (pen) =>
      pen.at(0, 0, scale, () => {
        const [x, y] = creature(pen, monster.colour);
        if (crowned) pen.at(x, y, 1, () => crown(pen), -8);
      }),
  };
}
