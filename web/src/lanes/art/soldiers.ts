/** The four soldiers, facing right with their feet at the origin. */

import type { Kind } from "../model";
import { GOLD, INK, type Pen, STEEL, type Team, WOOD, limb, oval, shape, trace } from "./pen";

export interface Pose {
  /** From -1 to 1 through a stride. */
  step: number;
  /** 1 as a blow lands, easing back to 0. */
  blow: number;
}

export const HEIGHTS: Record<Kind, number> = { pike: 46, archer: 44, rider: 62, ogre: 68 };

const SKIN = "#ffd3a8";
const OGRE = "#8fbf5a";
const HORSE = "#b5793f";

function legs(pen: Pen, step: number): void {
  limb(pen, "#57496b", `M-2 -11L${-2 - 5 * step} -2`, 3.5);
  limb(pen, "#6b5b82", `M2 -11L${2 + 5 * step} -2`, 3.5);
}

function torso(pen: Pen, team: Team): void {
  shape(pen, team.main, "M-6 -25h12l2 15h-16z");
  trace(pen, team.dark, "M-6 -14h12", 2.2);
  oval(pen, SKIN, 1, -31, 7.5);
  oval(pen, INK, 5, -30, 1.2, 1.5, 0);
}

function pike(pen: Pen, team: Team, { step, blow }: Pose): void {
  legs(pen, step);
  torso(pen, team);
  shape(pen, STEEL, "M-10 -33l3 -2a8 8 0 0 1 16 0l3 2z");
  pen.translate(3 + 9 * blow, -18);
  pen.rotate(-0.55 * (1 - blow));
  limb(pen, WOOD, "M-16 0H27", 2);
  shape(pen, STEEL, "M26 -3.5l11 3.5l-11 3.5z");
  oval(pen, SKIN, 2, 0, 2.8);
}

function archer(pen: Pen, team: Team, { step, blow }: Pose): void {
  legs(pen, step);
  limb(pen, WOOD, "M-8 -14l-4 -13", 4);
  torso(pen, team);
  shape(pen, team.dark, "M9 -34q-4 -9 -12 -6l-10 -1l5 6q-1 9 5 11q0 -11 12 -10z");
  trace(pen, GOLD, "M0 -40l-5 -6", 2.2);
  const drawn = 10 - 8 * (1 - blow);
  trace(pen, "#fff", `M12 -35L${drawn} -20L12 -5`, 1);
  limb(pen, WOOD, "M12 -35q15 15 0 30", 2.2);
  if (blow < 0.4) trace(pen, INK, `M${drawn} -20h23`, 1.5);
  oval(pen, SKIN, 19, -20, 2.8);
}

function rider(pen: Pen, team: Team, { step, blow }: Pose): void {
  pen.rotate(-0.16 * blow);
  for (const [x, swing] of [[-9, -1], [12, 1], [-14, 1], [7, -1]]) {
    limb(pen, swing > 0 ? HORSE : "#8d5a2b", `M${x} -15L${x + 6 * step * swing} -2`, 3.5);
  }
  limb(pen, "#4a3326", "M-18 -24q-8 2 -7 12", 3);
  shape(pen, HORSE, "M-19 -21q0 -8 9 -8h17l6 -12l1 -5l4 4l11 8q1 6 -5 5l-5 -1l-2 12q-1 6 -8 6h-20q-8 0 -8 -9z");
  oval(pen, INK, 20, -37, 1.2, 1.2, 0);
  shape(pen, team.main, "M-12 -29h18v16l-4.5 -3l-4.5 3l-4.5 -3l-4.5 3z");
  pen.translate(-3, -17);
  torso(pen, team);
  shape(pen, STEEL, "M-7 -26v-6a8 8 0 0 1 16 0v6z");
  trace(pen, INK, "M3 -31h6", 1.8);
  limb(pen, team.main, "M0 -41q-6 -5 -10 1", 3);
  pen.translate(8, -18);
  pen.rotate(-1.2 + 1.6 * blow);
  shape(pen, STEEL, "M3 -2h17l5 2l-5 2h-17z");
  limb(pen, GOLD, "M3 -4v8", 1.5);
}

function ogre(pen: Pen, team: Team, { step, blow }: Pose): void {
  limb(pen, "#6e9c43", `M-7 -16L${-7 - 5 * step} -4`, 8);
  limb(pen, OGRE, `M6 -16L${6 + 5 * step} -4`, 8);
  pen.rotate(0.14 * blow);
  oval(pen, OGRE, 0, -32, 18, 20);
  shape(pen, team.main, "M-17 -23q17 5 34 0l-2 13l-8 -3l-7 4l-7 -4l-8 3z");
  limb(pen, team.dark, "M-12 -46L14 -23", 4);
  oval(pen, OGRE, 7, -53, 10.5, 9.5);
  shape(pen, team.main, "M-3 -56q10 -14 20 0z");
  oval(pen, INK, 12, -53, 1.4, 1.4, 0);
  trace(pen, INK, "M8 -47h8", 1.4);
  shape(pen, "#fff", "M13 -47l2 -5l2 5z", 1);
  pen.translate(-3, -39);
  pen.rotate(0.35 + 0.5 * blow);
  limb(pen, OGRE, "M0 0H20", 7);
  pen.translate(21, 0);
  pen.rotate(-1.5 + 1.1 * blow);
  shape(pen, WOOD, "M-4 -2l26 -5q8 7 0 14l-26 -5z");
  oval(pen, OGRE, 0, 0, 4.5);
}

export const SOLDIERS: Record<Kind, (pen: Pen, team: Team, pose: Pose) => void> = { pike, archer, rider, ogre };
