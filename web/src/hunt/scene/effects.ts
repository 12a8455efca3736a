// Things that appear for a moment and go.
import Phaser from "phaser";
import type { Art } from "../art/pen";
import { type Image, isCalm, label, stamp } from "./stamps";

export type Point = { x: number; y: number };
type Passing = Image | Phaser.GameObjects.Text;
type Motion = Omit<Phaser.Types.Tweens.TweenBuilderConfig, "targets">;

const MOST_AT_ONCE = 40;
const DEPTH = 1000;
const LINE_HEIGHT = 30;
const between = Phaser.Math.FloatBetween;

export class Effects {
  private readonly alive = new Set<Passing>();
  private readonly stacks = new Map<number, { height: number; atMs: number }>();

  constructor(private readonly scene: Phaser.Scene) {}

  clear(): void {
    for (const thing of this.alive) this.remove(thing);
  }

  /** Words that come together at one place stack up, so that each can be read. */
  say({ x, y }: Point, text: string, colour: string, size = 24): void {
    const now = this.scene.time.now;
    const last = this.stacks.get(x);
    const height = last && now - last.atMs < 350 ? last.height + 1 : 0;
    if (this.alive.size >= MOST_AT_ONCE || height > 3) return;
    if (this.stacks.size > MOST_AT_ONCE) this.stacks.clear();
    this.stacks.set(x, { height, atMs: height ? last!.atMs : now });
    const words = label(this.scene, text, size, colour).setPosition(
      x + between(-12, 12),
      y - height * LINE_HEIGHT,
    );
    const pop = {
      y: { value: words.y - 46, ease: "Cubic.Out" },
      scale: { from: 0.5, to: 1, duration: 200, ease: "Back.Out" },
    };
    this.play(
      words,
      { ...(isCalm() ? {} : pop), alpha: { value: 0, delay: 800, duration: 300 }, duration: 1100 },
      2,
    );
  }

  shoot(art: Art, from: Point, to: Point): void {
    this.move(art, from, { x: to.x, y: to.y, duration: 170 })?.setRotation(
      Phaser.Math.Angle.BetweenPoints(from, to),
    );
  }

  flash(art: Art, at: Point, scale: number): void {
    this.move(art, at, {
      scale: { from: scale * 0.7, to: scale },
      alpha: 0,
      duration: 300,
      ease: "Quad.In",
    });
  }

  burst(art: Art, at: Point, count: number, reach = 70): void {
    for (let n = 0; n < count; n++) {
      const [turn, far] = [((n + between(0, 1)) / count) * 2 * Math.PI, reach * between(0.6, 1.2)];
      const to = { x: at.x + Math.cos(turn) * far, y: at.y + Math.sin(turn) * far };
      this.move(art, at, {
        ...to,
        scale: { from: 1.3, to: 0.2, ease: "Quad.In" },
        duration: 560,
        ease: "Cubic.Out",
      });
    }
  }

  /** Loot leaps up, hangs for a moment and flies to its owner. */
  award(art: Art, from: Point, to: Point, scale: number, hangMs: number): void {
    const [x, y] = [from.x + between(-90, 20), from.y - between(40, 110)];
    const thing = this.move(art, from, {
      x,
      y,
      scale: { from: 0.3, to: scale },
      duration: 320,
      ease: "Back.Out",
      onComplete: () => {
        this.play(thing!, {
          x: to.x,
          y: to.y,
          scale: 0.5,
          delay: hangMs,
          duration: 380,
          ease: "Quad.In",
        });
      },
    });
  }

  shake(): void {
    if (!isCalm()) this.scene.cameras.main.shake(220, 0.003);
  }

  private move(art: Art, { x, y }: Point, motion: Motion): Image | undefined {
    if (isCalm() || this.alive.size >= MOST_AT_ONCE * 0.75) return undefined;
    const image = stamp(this.scene, art, x, y);
    this.play(image, motion);
    return image;
  }

  private play(thing: Passing, motion: Motion, layer = 1): void {
    this.alive.add(thing.setDepth(DEPTH + layer));
    this.scene.tweens.add({ targets: thing, onComplete: () => this.remove(thing), ...motion });
  }

  private remove(thing: Passing): void {
    this.scene.tweens.killTweensOf(thing);
    this.alive.delete(thing);
    thing.destroy();
  }
}
