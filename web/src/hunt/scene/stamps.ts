// Art becomes a texture once, and is stamped from then on.
import type Phaser from "phaser";
import { WIDTH } from "../art/backdrop";
import { type Art, bake, INK } from "../art/pen";

/** Canvas pixels for each unit of the scene. */
export const RESOLUTION = Math.min(
  2,
  Math.max(1, Math.round((2 * innerWidth * devicePixelRatio) / WIDTH) / 2),
);

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
export const isCalm = () => reducedMotion.matches;

export type Image = Phaser.GameObjects.Image;

function textureOf(scene: Phaser.Scene, art: Art): string {
  if (!scene.textures.exists(art.key)) {
    // The canvas renderer takes any drawable source, and addCanvas would read every pixel back.
    const source = bake(art, RESOLUTION) as unknown as HTMLImageElement;
    scene.textures.addImage(art.key, source)!.source[0].resolution = RESOLUTION;
  }
  return art.key;
}

export function restamp(image: Image, art: Art): Image {
  return image.setTexture(textureOf(image.scene, art)).setDisplayOrigin(-art.box[0], -art.box[1]);
}

export function stamp(scene: Phaser.Scene, art: Art, x = 0, y = 0): Image {
  return restamp(scene.add.image(x, y, textureOf(scene, art)), art);
}

/** A phone shrinks the scene, so its lettering is drawn larger. */
export function label(scene: Phaser.Scene, text: string, size: number, color: string) {
  const fontSize = size * (innerWidth < 600 ? 1.35 : 1);
  const face = { fontFamily: '"Lilita One", sans-serif', fontSize, color, resolution: RESOLUTION };
  return scene.add
    .text(0, 0, text, { ...face, stroke: INK, strokeThickness: fontSize / 5 })
    .setOrigin(0.5);
}
