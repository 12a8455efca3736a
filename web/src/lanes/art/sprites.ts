/** Every figure is drawn once and then copied, which is far cheaper without a GPU. */

import type { Kind } from "../model";
import { castle, mine, rubble } from "./buildings";
import { OURS, type Pen, THEIRS, blankCanvas, oval, placed } from "./pen";
import { type Pose, SOLDIERS } from "./soldiers";

export interface Point {
  x: number;
  y: number;
}

interface Box {
  halfWidth: number;
  above: number;
}

const BELOW = 14;
const SOLDIER: Box = { halfWidth: 54, above: 76 };
const CASTLE: Box = { halfWidth: 90, above: 174 };

export class Sprites {
  private readonly cache = new Map<string, HTMLCanvasElement>();

  /** `scale` is in device pixels, as are all points. */
  constructor(private readonly scale: number) {}

  soldier(pen: Pen, at: Point, kind: Kind, ours: boolean, pose: Pose, flash = false): void {
    const [step, blow] = [Math.round(pose.step * 2) / 2, Math.round(pose.blow * 3) / 3];
    this.stamp(pen, at, [kind, step, blow], ours, flash, SOLDIER, (sheet) =>
      SOLDIERS[kind](sheet, ours ? OURS : THEIRS, { step, blow }),
    );
  }

  /** `health` runs from 0 to 1. */
  castle(pen: Pen, at: Point, ours: boolean, health: number, flash: boolean): void {
    const cracks = health > 0 ? Math.floor((1 - health) * 4) : -1;
    this.stamp(pen, at, ["castle", cracks], ours, flash, CASTLE, (sheet) =>
      (cracks < 0 ? rubble : castle)(sheet, ours ? OURS : THEIRS, cracks),
    );
  }

  mine(pen: Pen, at: Point): void {
    this.stamp(pen, at, ["mine"], true, false, SOLDIER, mine);
  }

  private stamp(pen: Pen, at: Point, name: unknown[], ours: boolean, flash: boolean, box: Box, draw: (sheet: Pen) => void): void {
    const [left, top] = [Math.ceil(box.halfWidth * this.scale), Math.ceil(box.above * this.scale)];
    const key = [...name, ours, flash].join();
    if (!this.cache.has(key)) {
      const sheet = blankCanvas(2 * left, top + BELOW * this.scale);
      placed(sheet, left, top, this.scale, () => draw(sheet), ours ? 1 : -1);
      if (flash) whiten(sheet);
      sheet.globalCompositeOperation = "destination-over";
      if (box === SOLDIER) placed(sheet, left, top, this.scale, () => oval(sheet, "#0002", 0, 0, 16, 4.5, 0));
      this.cache.set(key, sheet.canvas);
    }
    pen.drawImage(this.cache.get(key)!, Math.round(at.x - left), Math.round(at.y - top));
  }
}

function whiten(sheet: Pen): void {
  sheet.globalCompositeOperation = "source-atop";
  sheet.fillStyle = "#fff9";
  sheet.fillRect(0, 0, sheet.canvas.width, sheet.canvas.height);
}
