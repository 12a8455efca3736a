/** Flat shapes with a dark outline, from which all the art is made. */

export type Pen = CanvasRenderingContext2D;

export const INK = "#2a2238";
export const STEEL = "#d5dde6";
export const WOOD = "#96633a";
export const GOLD = "#ffd24a";

export interface Team {
  main: string;
  dark: string;
}

/** Whoever is looking is blue. */
export const OURS: Team = { main: "#3d8bfd", dark: "#2458b8" };
export const THEIRS: Team = { main: "#f0524a", dark: "#ad2b33" };

/** Fills an SVG path. */
export function shape(pen: Pen, fill: string, path: string, outline = 1.6): void {
  const figure = new Path2D(path);
  pen.fillStyle = fill;
  pen.fill(figure);
  if (outline) trace(pen, INK, figure, outline);
}

export function oval(pen: Pen, fill: string, x: number, y: number, rx: number, ry = rx, outline = 1.6): void {
  shape(pen, fill, `M${x - rx} ${y}a${rx} ${ry} 0 1 0 ${2 * rx} 0a${rx} ${ry} 0 1 0 ${-2 * rx} 0`, outline);
}

export function trace(pen: Pen, colour: string, path: Path2D | string, width: number): void {
  pen.lineCap = pen.lineJoin = "round";
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke(new Path2D(path));
}

/** An outlined stroke: a limb, a shaft or a bow. */
export function limb(pen: Pen, colour: string, path: string, width: number): void {
  trace(pen, INK, path, width + 2.6);
  trace(pen, colour, path, width);
}

export function placed(pen: Pen, x: number, y: number, scale: number, draw: () => void, facing = 1): void {
  pen.save();
  pen.translate(x, y);
  pen.scale(scale * facing, scale);
  draw();
  pen.restore();
}

export function blankCanvas(width: number, height: number): Pen {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return canvas.getContext("2d")!;
}

/** A number in [0, 1) that is always the same for `n`, so that scenery stays where it is. */
export function scatter(n: number): number {
  const wave = Math.sin(n * 127.1 + 3.7) * 43758.5453;
  return wave - Math.floor(wave);
}
