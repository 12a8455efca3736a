// What falls or drifts through the air. A weather's light is baked into the backdrop.
import Phaser from "phaser";
import { HEIGHT, WIDTH } from "../art/backdrop";
import type { Art } from "../art/pen";
import * as props from "../art/props";
import { type Image, isCalm, stamp } from "./stamps";

/** `speed` is in units a second, across and down. */
type Drift = { art: Art; count: number; speed: [number, number]; scale?: number; depth?: number };

const MARGIN = 160;
const DRIFTS: Record<string, Drift> = {
  rain: { art: props.raindrop, count: 70, speed: [-150, 620] },
  storm: { art: props.raindrop, count: 100, speed: [-230, 900], scale: 1.3 },
  snow: { art: props.snowflake, count: 80, speed: [-24, 62] },
  fog: { art: props.mist, count: 6, speed: [16, 0], scale: 1.5, depth: 2 },
  heat: { art: props.spark("#ff9447"), count: 30, speed: [12, -52], scale: 0.5 },
  blood_moon: { art: props.spark("#ff4050"), count: 24, speed: [-8, -22], scale: 0.5 },
  starfall: { art: props.spark("#ffd95e"), count: 28, speed: [-70, 90], scale: 0.8 },
};

export class Air {
  private motes: { image: Image; pace: number }[] = [];
  private speed = [0, 0];

  constructor(private readonly scene: Phaser.Scene) {}

  show(weather: string, accent: string): void {
    const still: Drift = { art: props.spark(accent), count: 16, speed: [7, -9], scale: 0.45 };
    const { art, count, speed, scale = 1, depth = 900 } = DRIFTS[weather] ?? still;
    for (const { image } of this.motes) image.destroy();
    this.speed = speed;
    this.motes = Array.from({ length: isCalm() ? 0 : count }, () => {
      const pace = Phaser.Math.FloatBetween(0.6, 1.2);
      const image = stamp(
        this.scene,
        art,
        Math.random() * (WIDTH + MARGIN),
        Math.random() * (HEIGHT + MARGIN),
      );
      return { image: image.setScale(scale * pace).setDepth(depth), pace };
    });
  }

  drift(seconds: number): void {
    for (const { image, pace } of this.motes) {
      image.x = Phaser.Math.Wrap(image.x + this.speed[0] * pace * seconds, -MARGIN, WIDTH + MARGIN);
      image.y = Phaser.Math.Wrap(image.y + this.speed[1] * pace * seconds, -20, HEIGHT + 20);
    }
  }
}
