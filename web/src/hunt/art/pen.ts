// The house style: inked, cel-shaded shapes lit from the upper left, given as SVG path data.

export const INK = "#241a33";
export const STEEL = "#cfd9e6";
export const GOLD = "#ffc94a";
export const WOOD = "#8d5a38";
export const BONE = "#fff4dc";

/** `#rrggbb` colours, blended: 0 is all `from` and 1 is all `to`. */
export function mix(from: string, to: string, share: number): string {
  const channel = (at: number) => {
    const [a, b] = [from, to].map((colour) => parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a! + (b! - a!) * share)
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(1)}${channel(3)}${channel(5)}`;
}

export const darker = (colour: string, share = 0.3) => mix(colour, "#2b1a55", share);
export const lighter = (colour: string, share = 0.35) => mix(colour, "#fffbe6", share);

export const oval = (x: number, y: number, rx: number, ry = rx) =>
  `M${x - rx} ${y}a${rx} ${ry} 0 1 0 ${2 * rx} 0a${rx} ${ry} 0 1 0 ${-2 * rx} 0Z`;

export const sparkle = (x: number, y: number, r: number) =>
  `M${x} ${y - r}q0 ${r} ${r} ${r}q${-r} 0 ${-r} ${r}q0 ${-r} ${-r} ${-r}q${r} 0 ${r} ${-r}Z`;

/** A repeatable stream of numbers between two bounds, so that a place always looks the same. */
export type Scatter = (low: number, high: number) => number;

export function scatter(seed: number): Scatter {
  let state = 1 + seed * 7919;
  return (low, high) => {
    state = (state * 48271) % 2147483647;
    return low + ((high - low) * state) / 2147483647;
  };
}

export class Pen {
  constructor(readonly context: CanvasRenderingContext2D) {
    context.lineJoin = context.lineCap = "round";
  }

  /** An outlined shape with a rim of light and a core shadow. */
  part(data: string, colour: string): void {
    const { context } = this;
    this.line(data, INK, 5.5);
    context.save();
    const layers = [
      [0, 0, lighter(colour)],
      [1.2, 2.2, darker(colour)],
      [-4, -7, colour],
    ] as const;
    for (const [x, y, shade] of layers) {
      context.translate(x, y);
      this.flat(data, shade);
      context.clip(new Path2D(data));
    }
    context.restore();
  }

  /** An outlined shape too small to shade. */
  bit(data: string, colour: string): void {
    this.line(data, INK, 4.5);
    this.flat(data, colour);
  }

  ball(x: number, y: number, rx: number, ry: number, colour: string): void {
    this.part(oval(x, y, rx, ry), colour);
  }

  limb(data: string, colour: string, width: number): void {
    this.line(data, INK, width + 5);
    this.line(data, colour, width);
  }

  flat(data: string, colour: string | CanvasGradient): void {
    this.context.fillStyle = colour;
    this.context.fill(new Path2D(data));
  }

  line(data: string, colour = INK, width = 2.5): void {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke(new Path2D(data));
  }

  glow(x: number, y: number, radius: number, colour: string, strength = "aa"): void {
    const light = this.context.createRadialGradient(x, y, 0, x, y, radius);
    light.addColorStop(0, colour + strength);
    light.addColorStop(1, `${colour}00`);
    this.flat(oval(x, y, radius), light);
  }

  fade(top: number, bottom: number, from: string, to: string): CanvasGradient {
    const gradient = this.context.createLinearGradient(0, top, 0, bottom);
    gradient.addColorStop(0, from);
    gradient.addColorStop(1, to);
    return gradient;
  }

  /** Draws with the origin moved, scaled and turned. */
  at(x: number, y: number, scale: number, draw: () => void, degrees = 0): void {
    this.context.save();
    this.context.translate(x, y);
    this.context.scale(scale, scale);
    this.context.rotate((degrees * Math.PI) / 180);
    draw();
    this.context.restore();
  }
}

/** A drawing, the box `[left, top, width, height]` around its origin, and a key to cache it by. */
export interface Art {
  key: string;
  box: readonly [number, number, number, number];
  draw(pen: Pen): void;
}

export function bake({ box: [left, top, width, height], draw }: Art, scale: number) {
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(width * scale);
  canvas.height = Math.ceil(height * scale);
  const context = canvas.getContext("2d")!;
  context.scale(scale, scale);
  context.translate(-left, -top);
  draw(new Pen(context));
  return canvas;
}

/** The same outline in one colour, to flash over a fighter that is struck. */
export function silhouette(art: Art, colour: string): Art {
  const draw = (pen: Pen) => {
    art.draw(pen);
    pen.context.globalCompositeOperation = "source-in";
    pen.context.fillStyle = colour;
    pen.context.fillRect(...art.box);
  };
  return { key: `${art.key}/${colour}`, box: art.box, draw };
}
