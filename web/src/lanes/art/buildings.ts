/** A castle with its gate at the origin, facing right, and a gold mine. */

import { GOLD, INK, type Pen, type Team, WOOD, limb, oval, shape, trace } from "./pen";

const STONE = "#cfc9d6";
const SHADE = "#a9a1b8";
const CRACKS = ["M-44 -58l7 10l-5 8l8 12", "M-16 -98l-6 12l7 8l-4 12M8 -56l-7 9l5 7", "M-62 -36l8 9l-4 11M-30 -30l6 12l-6 12"];

export const TOWER_TOP = { x: -22, y: -112 };

function battlements(x: number, top: number, merlons: number): string {
  return `M${x} 6V${top}${"h8v6h6v-6".repeat(merlons - 1)}h8V6z`;
}

/** `cracks` runs from 0 to 3. */
export function castle(pen: Pen, team: Team, cracks: number): void {
  shape(pen, SHADE, "M-42 0V-108h40V0z", 2);
  shape(pen, team.main, "M-48 -106l26 -40l26 40z", 2);
  shape(pen, team.dark, "M-22 -143l23 36h-15z", 0);
  trace(pen, INK, "M-22 -146v-22", 2);
  shape(pen, GOLD, "M-22 -168q9 -3 20 4q-10 7 -20 7z");
  shape(pen, INK, "M-26 -80v-11a4 4 0 0 1 8 0v11z", 0);
  shape(pen, STONE, battlements(-62, -60, 6), 2);
  shape(pen, STONE, battlements(-76, -80, 2), 2);
  trace(pen, SHADE, "M-70 -50h9M-68 -20h9M-48 -8h10M-24 -44h10M0 -44h9M-50 -47h7", 2.5);
  shape(pen, "#43344a", "M-15 6v-24a12 14 0 0 1 24 0v24z", 2);
  trace(pen, WOOD, "M-9 -27v12M-3 -30v15M3 -27v12M-13 -20h20", 1.6);
  shape(pen, team.main, "M-43 -44h16v26l-8 -6l-8 6z");
  oval(pen, GOLD, -35, -34, 3, 3, 0);
  for (const crack of CRACKS.slice(0, cracks)) trace(pen, INK, crack, 1.8);
}

export function rubble(pen: Pen, team: Team): void {
  shape(pen, SHADE, "M-76 6v-34l9 -8l7 12l12 -4l8 12l14 -16l10 14l14 2l8 -8l10 30z", 2);
  shape(pen, team.dark, "M-52 4l34 -24l8 26z", 2);
  for (const x of [-66, -8, 12, 26]) shape(pen, STONE, `M${x} 9l2 -11l12 2l1 9z`);
}

export function mine(pen: Pen): void {
  shape(pen, "#9b8fa3", "M-20 0q2 -26 20 -27q18 1 20 27z");
  shape(pen, INK, "M-7 0v-14h14v14z", 0);
  limb(pen, WOOD, "M-8 -1v-14h16v14", 2.5);
  for (const [x, y] of [[10, 0], [17, 0], [13.5, -5]]) oval(pen, GOLD, x, y, 4, 3.5, 1.2);
}
