// The fighters. Their lasting look comes from frame rows alone, so it is right after any gap.
import Phaser from "phaser";
import { PORTAL } from "../art/backdrop";
import { HAND, heroBody, heroWeapon } from "../art/heroes";
import { monsterArt } from "../art/monsters";
import { type Art, silhouette } from "../art/pen";
import * as props from "../art/props";
import { byId, byIndex, catalog, type HeroClass, type Monster } from "../catalog";
import { type FighterRow, type HeroRow, type MonsterRow, statusesOf } from "../world";
import { type Image, isCalm, label, restamp, stamp } from "./stamps";

const POSTS = [
  [456, 452],
  [364, 494],
  [280, 420],
  [186, 480],
];
const CAMP_POSTS = [
  [250, 480],
  [170, 488],
  [420, 470],
  [392, 404],
];
const BAR_WIDTH = 58;

abstract class Figure extends Phaser.GameObjects.Container {
  /** The part that lunges and breathes, while the shadow and the bar stay put. */
  protected readonly pose: Phaser.GameObjects.Container;
  protected readonly picture: Image;
  private readonly flash: Image;
  private readonly bubble: Image;
  private readonly pips: Phaser.GameObjects.Container;
  private statuses = 0;

  constructor(
    scene: Phaser.Scene,
    art: Art,
    readonly tall: number,
    private readonly facing: 1 | -1,
  ) {
    super(scene);
    this.picture = stamp(scene, art);
    this.flash = stamp(scene, silhouette(art, "#ffffff")).setAlpha(0);
    this.pose = scene.add.container(0, 0, [this.picture, this.flash]);
    this.bubble = stamp(scene, props.bubble, 0, -tall / 2)
      .setScale(tall / 140)
      .setVisible(false);
    this.pips = scene.add.container(0, -tall - 12);
    this.add([
      stamp(scene, props.shadow).setScale(tall / (facing > 0 ? 150 : 85)),
      this.pose,
      this.bubble,
      this.pips,
    ]);
    scene.add.existing(this);
  }

  get chest() {
    return { x: this.x, y: this.y - this.tall * 0.48 };
  }

  /** Where words begin, clear of the face. */
  get overhead() {
    return { x: this.x, y: this.y - this.tall - 6 };
  }

  abstract skillName(index: number): string;

  breathe(timeMs: number): void {
    const breath = Math.sin(timeMs / 380 + this.y) * 0.022;
    this.pose.setScale(1 - breath / 2, 1 + breath);
  }

  lunge(reach: number): void {
    if (isCalm() || this.scene.tweens.isTweening(this.pose)) return;
    this.scene.tweens.add({
      targets: this.pose,
      x: reach * this.facing,
      duration: 140,
      ease: "Quad.Out",
      yoyo: true,
    });
  }

  flinch(): void {
    if (isCalm() || this.scene.tweens.isTweening(this.flash)) return;
    this.scene.tweens.add({ targets: this.flash, alpha: { from: 0.5, to: 0 }, duration: 160 });
    this.lunge(-10);
  }

  override destroy(): void {
    this.scene?.tweens.killTweensOf([this, this.pose, ...this.pose.list]);
    super.destroy();
  }

  protected showAuras(row: FighterRow): void {
    this.bubble.setVisible(row.barrier > 0);
    if (row.statuses === this.statuses) return;
    this.statuses = row.statuses;
    const borne = statusesOf(row);
    const pips = borne.map(({ colour }, n) =>
      stamp(this.scene, props.pip(colour), (n - (borne.length - 1) / 2) * 19),
    );
    this.pips.removeAll(true).add(pips);
  }
}

export class HeroFigure extends Figure {
  readonly heroId: string;
  readonly heroClass: HeroClass;
  private readonly weapon: Image;
  private readonly bar: Phaser.GameObjects.Container;
  private readonly fill: Phaser.GameObjects.Rectangle;
  private readonly snore: Phaser.GameObjects.Text;
  private status = "";

  constructor(scene: Phaser.Scene, row: HeroRow, isMine: boolean) {
    const heroClass = byId(catalog.classes, row.class);
    super(scene, heroBody(heroClass), 140, 1);
    [this.heroId, this.heroClass] = [row.id, heroClass];
    this.weapon = stamp(scene, heroWeapon(heroClass), HAND.x, HAND.y);
    this.pose.add(this.weapon);
    this.fill = scene.add.rectangle(-BAR_WIDTH / 2, 0, BAR_WIDTH, 5, 0x6fe07a).setOrigin(0, 0.5);
    const name = label(scene, row.name, 15, isMine ? "#ffd76a" : "#ffffff").setY(16);
    name.setScale(Math.min(1, 130 / name.width));
    this.bar = scene.add.container(0, 12, [
      scene.add.rectangle(0, 0, BAR_WIDTH + 5, 10, 0x241a33),
      this.fill,
      name,
    ]);
    this.snore = label(scene, "z Z z", 20, "#dcecff").setAngle(-14);
    this.add([this.bar.setVisible(row.name !== ""), this.snore]);
  }

  skillName = (index: number) => this.heroClass.skills[index]?.name ?? "";

  show(row: HeroRow): void {
    this.showAuras(row);
    this.fill
      .setScale(row.hp / row.health, 1)
      .setFillStyle(row.hp * 3 < row.health ? 0xff5a5a : 0x6fe07a);
    if (row.status === this.status) return;
    this.status = row.status;
    const [awake, fallen] = [row.status === "hunting", row.status === "resting"];
    const [x, y] = (row.status === "camped" ? CAMP_POSTS : POSTS)[row.seat];
    this.setPosition(x, y).setDepth(y);
    restamp(this.picture, heroBody(this.heroClass, !awake));
    this.picture
      .setAngle(fallen ? -86 : 0)
      .setPosition(fallen ? 56 : 0, fallen ? -20 : 0)
      .setAlpha(fallen ? 0.8 : 1);
    this.weapon.setVisible(awake);
    this.snore.setVisible(!awake).setPosition(fallen ? 0 : 44, fallen ? -74 : -132);
  }

  swing(reach: number): void {
    this.lunge(reach);
    if (isCalm() || this.scene.tweens.isTweening(this.weapon)) return;
    const angle = this.heroClass.weapon === "bow" ? -12 : 70;
    this.scene.tweens.add({
      targets: this.weapon,
      angle,
      duration: 140,
      ease: "Back.In",
      yoyo: true,
    });
  }
}

export class MonsterFigure extends Figure {
  readonly kills: number;
  readonly monster: Monster;

  constructor(scene: Phaser.Scene, row: MonsterRow) {
    const monster = byIndex(catalog.monsters, row.kind);
    const scale = Math.min(1.7, 0.25 + monster.size / 1100);
    super(scene, monsterArt(monster, row.slamTick > 0, scale), 135 * scale, -1);
    [this.kills, this.monster] = [row.kills, monster];
    this.setPosition(610 + 48 * scale, 470).setDepth(440);
  }

  skillName = (index: number) => this.monster.skills[index]?.name ?? "";

  show(row: MonsterRow): void {
    this.showAuras(row);
  }

  emerge(): void {
    const { x, y } = this;
    this.setPosition(PORTAL.x, PORTAL.y + 60)
      .setScale(0.2)
      .setAlpha(0);
    this.scene.tweens.add({
      targets: this,
      x,
      y,
      scale: 1,
      alpha: 1,
      delay: 160,
      duration: 380,
      ease: "Back.Out",
    });
  }

  fall(): void {
    this.scene.tweens.killTweensOf(this);
    const collapse = { scaleX: 1.3, scaleY: 0.1, alpha: 0, duration: 260, ease: "Back.In" };
    this.scene.tweens.add({ targets: this, ...collapse, onComplete: () => this.destroy() });
  }
}
