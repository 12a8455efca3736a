import Phaser from "phaser";
import { backdrop, HEIGHT, PORTAL, WIDTH } from "../art/backdrop";
import * as props from "../art/props";
import { byId, byIndex, catalog } from "../catalog";
import { fleeting } from "../feed";
import { type HuntEvent, type MonsterRow, SEATS, type World } from "../world";
import { cue } from "./cues";
import { Effects } from "./effects";
import { HeroFigure, MonsterFigure } from "./figures";
import { type Image, isCalm, RESOLUTION, restamp, stamp } from "./stamps";
import { Air } from "./weather";

const FRAMES_PER_SECOND = 30;
const OMEN_COLOUR = "#ff3b4e";
const LIGHTNING_EVERY_MS = 6_000;

/** Draws a world, and animates events over it. It knows no rule of the game. */
export class HuntScene extends Phaser.Scene {
  private readonly heroes = new Map<number, HeroFigure>();
  private readonly effects = new Effects(this);
  private readonly air = new Air(this);
  private monster?: MonsterFigure;
  private land?: Image;
  private swirl!: Image;
  private flame!: Image;
  private camp!: Phaser.GameObjects.Container;
  private weather = "";

  constructor(private readonly onReady: (scene: HuntScene) => void) {
    super("hunt");
  }

  create(): void {
    this.cameras.main.setZoom(RESOLUTION).centerOn(WIDTH / 2, HEIGHT / 2);
    this.swirl = stamp(this, props.swirl(OMEN_COLOUR));
    this.add
      .container(PORTAL.x, PORTAL.y, [this.swirl])
      .setScale(PORTAL.rx / PORTAL.ry, 1)
      .setDepth(1);
    this.flame = stamp(this, props.flame, 112, 92);
    this.camp = this.add.container(214, 376, [
      stamp(this, props.tent),
      stamp(this, props.logs, 112, 94),
      this.flame,
    ]);
    this.camp.setDepth(380).setVisible(false);
    this.time.addEvent({
      delay: LIGHTNING_EVERY_MS,
      loop: true,
      callback: () => this.strikeLightning(),
    });
    this.game.events.on(Phaser.Core.Events.HIDDEN, () => this.effects.clear());
    this.onReady(this);
  }

  override update(timeMs: number, elapsedMs: number): void {
    fleeting.drew();
    if (isCalm()) return;
    this.swirl.rotation = timeMs / 1400;
    this.flame.setScale(1 + Math.sin(timeMs / 130) * 0.06, 1 + Math.sin(timeMs / 90) * 0.1);
    this.air.drift(elapsedMs / 1000);
    this.monster?.breathe(timeMs);
    for (const hero of this.heroes.values()) hero.breathe(timeMs);
  }

  /** Forgets the last room, whose fighters would otherwise be taken for this one's. */
  reset(): void {
    this.effects.clear();
    for (const figure of [...this.heroes.values(), this.monster]) figure?.destroy();
    this.heroes.clear();
    this.monster = undefined;
  }

  show(world: World, myHeroId?: string): void {
    this.showPlace(world);
    this.showHeroes(world, myHeroId);
    if (world.monster) this.showMonster(world.monster);
  }

  /** Lasting events have changed the rows already, so nothing is lost by not animating them. */
  animate(events: readonly HuntEvent[]): void {
    const { heroes, monster, effects } = this;
    if (!fleeting.showing || !monster) return;
    for (const event of events) cue(event, { heroes, monster }, effects);
  }

  private showPlace(world: World): void {
    const zone = byId(catalog.zones, world.zone);
    const map = byId(catalog.maps, zone.map);
    const weather = byIndex(catalog.weather, world.weather);
    restamp(
      this.swirl,
      props.swirl(world.bossTick || world.monster?.slamTick ? OMEN_COLOUR : map.accent),
    );
    const art = backdrop(map, zone.index, weather);
    const oldKey = this.land?.texture.key;
    if (art.key === oldKey) return;
    this.land = this.land ? restamp(this.land, art) : stamp(this, art);
    if (oldKey) this.textures.remove(oldKey);
    this.weather = weather.id;
    this.air.show(weather.id, map.accent);
  }

  private showHeroes({ heroes }: World, myHeroId?: string): void {
    for (const seat of SEATS) {
      const row = heroes.find((hero) => hero.seat === seat);
      if (this.heroes.get(seat)?.heroId !== row?.id) {
        this.heroes.get(seat)?.destroy();
        if (row) this.heroes.set(seat, new HeroFigure(this, row, row.id === myHeroId));
        else this.heroes.delete(seat);
      }
      if (row) this.heroes.get(seat)!.show(row);
    }
    this.camp.setVisible(heroes.some(({ status }) => status === "camped"));
  }

  private showMonster(row: MonsterRow): void {
    const old = this.monster;
    if (old?.kills !== row.kills) {
      this.monster = new MonsterFigure(this, row);
      if (old && fleeting.showing && !isCalm()) {
        old.fall();
        this.monster.emerge();
      } else old?.destroy();
    }
    this.monster!.show(row);
  }

  private strikeLightning(): void {
    if (this.weather === "storm")
      this.effects.flash(props.lightning, { x: Phaser.Math.Between(140, 600), y: 150 }, 1);
  }
}

/** The canvas renderer is ample for a few dozen sprites, and stays cheap where there is no GPU. */
export function startScene(canvas: HTMLCanvasElement): Promise<HuntScene> {
  return new Promise((resolve) => {
    new Phaser.Game({
      type: Phaser.CANVAS,
      canvas,
      parent: null,
      width: WIDTH * RESOLUTION,
      height: HEIGHT * RESOLUTION,
      banner: false,
      autoFocus: false,
      audio: { noAudio: true },
      input: { keyboard: false, mouse: false, touch: false, windowEvents: false },
      fps: { limit: FRAMES_PER_SECOND },
      scene: new HuntScene(resolve),
    });
  });
}
