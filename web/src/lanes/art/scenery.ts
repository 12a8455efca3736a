/** Where the lane lies on the screen, and the land around it. */

import { type Pen, WOOD, limb, oval, placed, scatter, shape, trace } from "./pen";
import type { Point } from "./sprites";

const CARDS_HEIGHT = 150;

export class Layout {
  readonly scale: number;
  readonly horizon: number;
  private readonly start: Point;
  private readonly end: Point;

  /** In device pixels. On a tall screen the lane runs uphill, which makes it longer. */
  constructor(readonly width: number, readonly height: number, pixelRatio: number) {
    const floor = height - Math.min(CARDS_HEIGHT * pixelRatio, height * 0.24);
    const tall = height > width;
    this.scale = tall ? Math.min(width / 500, height / 1000) : Math.min(width / 1000, height / 480);
    const margin = 84 * this.scale;
    this.start = { x: margin, y: tall ? floor - 62 * this.scale : floor * 0.77 };
    this.end = { x: width - margin, y: tall ? floor * 0.37 : this.start.y };
    this.horizon = this.end.y - 100 * this.scale;
  }

  /** `along` is 0 at the viewer's gate and 1 at the other; `aside` is towards the viewer. */
  at(along: number, aside = 0): Point {
    const [dx, dy] = [this.end.x - this.start.x, this.end.y - this.start.y];
    const shift = (aside * this.scale) / Math.hypot(dx, dy);
    return { x: this.start.x + dx * along - dy * shift, y: this.start.y + dy * along + dx * shift };
  }

  distanceFromLane({ x, y }: Point): number {
    const [dx, dy] = [this.end.x - this.start.x, this.end.y - this.start.y];
    return ((y - this.start.y) * dx - (x - this.start.x) * dy) / Math.hypot(dx, dy) / this.scale;
  }
}

export function paintScenery(pen: Pen, layout: Layout): void {
  paintSky(pen, layout);
  paintRidge(pen, layout, "#a5bfe0", 120, 150, 1);
  paintRidge(pen, layout, "#7fb69a", 52, 210, 2);
  fillDown(pen, layout.horizon, layout.height, "#9ed06a", "#5aa552");
  paintRoad(pen, layout);
  paintPlants(pen, layout);
}

function fillDown(pen: Pen, top: number, bottom: number, from: string, to: string): void {
  const gradient = pen.createLinearGradient(0, top, 0, bottom);
  gradient.addColorStop(0, from);
  gradient.addColorStop(1, to);
  pen.fillStyle = gradient;
  pen.fillRect(0, top, pen.canvas.width, bottom - top + 1);
}

function paintSky(pen: Pen, { width, horizon, scale }: Layout): void {
  fillDown(pen, 0, horizon, "#58aef0", "#e6f5f7");
  for (let n = 0; n < 6; n++) {
    const y = horizon * (0.25 + 0.35 * scatter(n + 40));
    placed(pen, (width * (n + scatter(n))) / 6, y, scale * (0.6 + 0.6 * scatter(n + 9)), () =>
      shape(pen, "#ffffffd0", "M-44 0a14 14 0 0 1 14 -17a20 20 0 0 1 37 -6a15 15 0 0 1 24 8a9 8 0 0 1 8 15z", 0),
    );
  }
}

function paintRidge(pen: Pen, { width, horizon, scale }: Layout, colour: string, rise: number, span: number, seed: number): void {
  for (let n = 0, x = 0; x < width + span * scale; n++, x += span * scale) {
    const peak = -rise * (1 + scatter(n * 7 + seed));
    placed(pen, x, horizon + 1, scale, () => shape(pen, colour, `M${-span} 0Q0 ${peak} ${span} 0z`, 0));
  }
}

function paintRoad(pen: Pen, layout: Layout): void {
  const [from, to] = [layout.at(0.03), layout.at(0.99)];
  const road = `M${from.x} ${from.y}L${to.x} ${to.y}`;
  trace(pen, "#79ad55", road, 84 * layout.scale);
  trace(pen, "#cfa968", road, 74 * layout.scale);
  trace(pen, "#e8c98a", road, 64 * layout.scale);
  for (let n = 0; n < 60; n++) {
    const { x, y } = layout.at(scatter(n + 100), 56 * scatter(n + 200) - 28);
    const size = layout.scale * (1.5 + 3 * scatter(n));
    oval(pen, n % 3 ? "#d8b677" : "#f5dfae", x, y, size, size / 2, 0);
  }
}

function paintPlants(pen: Pen, layout: Layout): void {
  const { width, height, horizon, scale } = layout;
  const spots = Array.from({ length: 150 }, (_, n) => ({
    n,
    x: width * scatter(n + 300),
    y: horizon + (height - horizon) * scatter(n + 700),
  }));
  for (const spot of spots.sort((a, b) => a.y - b.y)) {
    const aside = layout.distanceFromLane(spot);
    if (Math.abs(aside) < 48) continue;
    const hasRoom = aside < -78 || aside > 135;
    placed(pen, spot.x, spot.y, scale * (0.7 + 0.4 * scatter(spot.n)), () => {
      if (hasRoom && spot.n % 4 === 0) tree(pen);
      else if (spot.n % 5 === 1) oval(pen, spot.n % 2 ? "#fff6d6" : "#ffb3c7", 0, 0, 2.6, 2.6, 0);
      else trace(pen, "#559b48", "M-5 -5l3 5l2 -8l2 8l3 -5", 1.6);
    });
  }
}

function tree(pen: Pen): void {
  oval(pen, "#0002", 0, 0, 17, 5, 0);
  limb(pen, WOOD, "M0 -1v-12", 4);
  shape(pen, "#3c8a56", "M-19 -11l11 -17h-6l9 -14h-4l9 -15l9 15h-4l9 14h-6l11 17z");
  shape(pen, "#57a866", "M-16 -12.5l11 -17h-6l9 -14h-4l6 -10v41z", 0);
}
