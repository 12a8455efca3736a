/** Short-lived decoration: arrows, sparks, numbers and screen shake. It keeps its own time. */

import { INK, type Pen } from "./art/pen";
import type { Point } from "./art/sprites";

const MAX_EFFECTS = 120;
const SHAKE_HALF_LIFE_MS = 90;

interface Effect {
  ageMs: number;
  lifeMs: number;
  /** `age` runs from 0 to 1. */
  draw(pen: Pen, age: number): void;
}

export class Effects {
  private effects: Effect[] = [];
  private tremor = 0;
  private readonly calm = matchMedia("(prefers-reduced-motion: reduce)").matches;

  constructor(private readonly scale: number) {}

  add(lifeMs: number, draw: Effect["draw"]): void {
    if (this.effects.length < MAX_EFFECTS) this.effects.push({ ageMs: 0, lifeMs, draw });
  }

  shake(strength: number): void {
    if (!this.calm) this.tremor = Math.max(this.tremor, strength * this.scale);
  }

  /** How far the whole picture is displaced just now. */
  jolt(): Point {
    const offset = () => Math.round(this.tremor * (2 * Math.random() - 1));
    return { x: offset(), y: offset() };
  }

  arrow(from: Point, to: Point): void {
    const rise = Math.hypot(to.x - from.x, to.y - from.y) * 0.6;
    const at = (t: number) => [from.x + (to.x - from.x) * t, from.y + (to.y - from.y) * t - rise * t * (1 - t)] as const;
    this.add(170, (pen, age) => {
      pen.strokeStyle = INK;
      pen.lineWidth = 2 * this.scale;
      pen.beginPath();
      pen.moveTo(...at(age * 0.86));
      pen.lineTo(...at(age * 0.86 + 0.14));
      pen.stroke();
    });
  }

  burst({ x, y }: Point, colour: string, count: number, spread: number): void {
    const angles = Array.from({ length: count }, () => Math.random() * 2 * Math.PI);
    this.add(260 + 6 * spread, (pen, age) => {
      const radius = spread * this.scale * Math.sqrt(age);
      const size = (3 + spread / 9) * this.scale * (1 - age);
      pen.fillStyle = colour;
      angles.forEach((angle, n) => {
        const far = radius * (0.5 + (n % 3) / 4);
        pen.fillRect(x + Math.cos(angle) * far, y + Math.sin(angle) * far + age * age * spread, size, size);
      });
    });
  }

  label({ x, y }: Point, text: string, colour: string): void {
    const drift = (Math.random() - 0.5) * 24 * this.scale;
    this.add(700, (pen, age) => {
      const at = [x + drift * age, y - 30 * this.scale * Math.sqrt(age)] as const;
      pen.globalAlpha = Math.min(1, 3 * (1 - age));
      pen.font = `${Math.round(17 * this.scale)}px "Lilita One"`;
      pen.textAlign = "center";
      pen.lineJoin = "round";
      pen.lineWidth = 3.5 * this.scale;
      pen.strokeStyle = INK;
      pen.fillStyle = colour;
      pen.strokeText(text, ...at);
      pen.fillText(text, ...at);
    });
  }

  draw(pen: Pen, elapsedMs: number): void {
    for (const effect of this.effects) {
      effect.draw(pen, effect.ageMs / effect.lifeMs);
      pen.globalAlpha = 1;
      effect.ageMs += elapsedMs;
    }
    this.effects = this.effects.filter((effect) => effect.ageMs < effect.lifeMs);
    this.tremor *= 0.5 ** (elapsedMs / SHAKE_HALF_LIFE_MS);
  }

  get busy(): boolean {
    return this.effects.length > 0 || this.tremor >= 0.5;
  }
}
