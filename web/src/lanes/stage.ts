/** Draws a moment of the match, mirrored so that the viewer's castle is on the left. */

import { TOWER_TOP } from "./art/buildings";
import { GOLD, INK, OURS, type Pen, THEIRS, blankCanvas } from "./art/pen";
import { Layout, paintScenery } from "./art/scenery";
import { HEIGHTS } from "./art/soldiers";
import { type Point, Sprites } from "./art/sprites";
import { Effects } from "./effects";
import { type Frame, type GameEvent, type Id, type Kind, type Rules, type SoldierRow, castleOf, soldierOf } from "./model";
import type { Moment } from "./playhead";

const MAX_PIXELS = 2_000_000;
/** Both armies are drawn a little short of where they stand, so that a melee can be read. */
const ELBOW_ROOM = 0.035;
const FLASH_TICKS = 2;
const BLOW_TICKS = 7;
const PARADE: Kind[] = ["ogre", "archer", "pike", "rider"];

export interface Seat {
  side: number;
  rules: Rules;
  hitStop(ms: number): void;
}

/** Something to draw, once those further back have been. */
type Figure = { y: number; draw(): void };

/** It is made for one size of window. */
export class Stage {
  readonly effects: Effects;
  private readonly pen: Pen;
  private readonly layout: Layout;
  private readonly sprites: Sprites;
  private readonly scenery: HTMLCanvasElement;
  private readonly struckTicks = new Map<string, number>();
  private previous: Frame | undefined;

  constructor(canvas: HTMLCanvasElement) {
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (innerWidth * innerHeight)));
    canvas.width = innerWidth * ratio;
    canvas.height = innerHeight * ratio;
    this.pen = canvas.getContext("2d", { alpha: false })!;
    this.layout = new Layout(canvas.width, canvas.height, ratio);
    this.sprites = new Sprites(this.layout.scale);
    this.effects = new Effects(this.layout.scale);
    const sheet = blankCanvas(canvas.width, canvas.height);
    paintScenery(sheet, this.layout);
    this.scenery = sheet.canvas;
  }

  /** The picture behind the menu. */
  drawParade(): void {
    this.pen.drawImage(this.scenery, 0, 0);
    for (const ours of [false, true]) {
      this.sprites.castle(this.pen, this.gate(ours), ours, 1, false);
      PARADE.forEach((kind, n) => {
        const along = 0.07 + 0.06 * n;
        this.sprites.soldier(this.pen, this.layout.at(ours ? along : 1 - along, 8), kind, ours, { step: 0.5, blow: 0 });
      });
    }
  }

  draw(moment: Moment, reached: Frame[], seat: Seat, elapsedMs: number): void {
    for (const frame of reached) {
      for (const event of frame.events) this.react(event, frame, seat);
      this.previous = frame;
    }
    const jolt = this.effects.jolt();
    this.pen.setTransform(1, 0, 0, 1, jolt.x, jolt.y);
    this.pen.drawImage(this.scenery, 0, 0);
    const figures = [0, 1].flatMap((side) => this.buildings(moment, side, seat));
    for (const id of Object.keys(moment.before.rows)) {
      const row = soldierOf(moment.before, id);
      if (row) figures.push(this.soldier(moment, id, row, seat));
    }
    for (const figure of figures.sort((a, b) => a.y - b.y)) figure.draw();
    this.effects.draw(this.pen, elapsedMs);
  }

  private gate(ours: boolean): Point {
    return this.layout.at(ours ? 0 : 1);
  }

  private feet(id: Id, side: number, marched: number, seat: Seat): Point {
    const along = (marched / seat.rules.lane) * (1 - ELBOW_ROOM);
    const file = ((Number(id) * 3) % 7) - 3;
    return this.layout.at(side === seat.side ? along : 1 - along, file * 9 * Math.min(1, along * 12) + 4);
  }

  private flashes(id: string, tick: number): boolean {
    return tick - (this.struckTicks.get(id) ?? -Infinity) < FLASH_TICKS;
  }

  private buildings({ before, tick }: Moment, side: number, seat: Seat): Figure[] {
    const [hp, , , mines] = castleOf(before, side);
    const ours = side === seat.side;
    const gate = this.gate(ours);
    const flash = hp > 0 && this.flashes(`castle${side}`, tick);
    const keep = () => this.sprites.castle(this.pen, gate, ours, hp / seat.rules.castleHp, flash);
    const pits = Array.from({ length: mines }, (_, n) => this.pit(ours, n));
    return [{ y: gate.y, draw: keep }, ...pits.map((at) => ({ y: at.y, draw: () => this.sprites.mine(this.pen, at) }))];
  }

  private pit(ours: boolean, n: number): Point {
    const along = 0.03 + 0.058 * n;
    return this.layout.at(ours ? along : 1 - along, 72);
  }

  private soldier({ after, blend, tick }: Moment, id: string, row: SoldierRow, seat: Seat): Figure {
    const [side, kind, marched, hp, readyTick] = row;
    const stride = (soldierOf(after, id)?.[2] ?? marched) - marched;
    const position = marched + stride * blend;
    const at = this.feet(id, side, position, seat);
    const { hp: fullHp, swing_ticks } = seat.rules.kinds[kind];
    const sinceBlow = readyTick ? tick - (readyTick - swing_ticks) : Infinity;
    const pose = { step: stride ? Math.sin(position / 800) : 0, blow: Math.max(0, 1 - sinceBlow / BLOW_TICKS) };
    const ours = side === seat.side;
    const draw = () => {
      this.sprites.soldier(this.pen, at, kind, ours, pose, this.flashes(id, tick));
      if (hp < fullHp) this.healthBar(this.above(at, HEIGHTS[kind] + 5), hp / fullHp, ours);
    };
    return { y: at.y, draw };
  }

  private healthBar({ x, y }: Point, health: number, ours: boolean): void {
    const { pen } = this;
    const unit = this.layout.scale;
    pen.fillStyle = INK;
    pen.fillRect(x - 13 * unit, y - unit, 26 * unit, 5 * unit);
    pen.fillStyle = (ours ? OURS : THEIRS).main;
    pen.fillRect(x - 12 * unit, y, 24 * unit * health, 3 * unit);
  }

  private above({ x, y }: Point, height: number): Point {
    return { x, y: y - height * this.layout.scale };
  }

  /** One who fell in this frame is only in the last. */
  private find(id: Id, frame: Frame, seat: Seat): { at: Point; kind: Kind | "castle"; ours: boolean } | undefined {
    if (typeof id === "string") {
      const ours = id === `castle${seat.side}`;
      return { at: this.gate(ours), kind: "castle", ours };
    }
    const row = soldierOf(frame, id) ?? (this.previous && soldierOf(this.previous, id));
    return row && { at: this.feet(id, row[0], row[2], seat), kind: row[1], ours: row[0] === seat.side };
  }

  private react(event: GameEvent, frame: Frame, seat: Seat): void {
    if (event[0] === "hit") return this.showHit(event, frame, seat);
    if (event[0] === "over") return this.showCollapse(frame, seat);
    const who = this.find(event[3], frame, seat);
    if (!who) return;
    if (event[0] === "mine") {
      this.effects.label(this.above(who.at, 60), `+${seat.rules.mineIncome} gold/s`, GOLD);
    } else if (event[0] === "spawn") {
      this.effects.burst(this.above(who.at, 8), "#fff6d6", 6, 22);
    } else if (who.kind !== "castle") {
      this.showFall(who.at, who.kind, who.ours, seat);
      this.struckTicks.delete(String(event[3]));
    }
  }

  private showHit(event: GameEvent & { 0: "hit" }, frame: Frame, seat: Seat): void {
    const [, tick, , strikerId, targetId, damage, strong] = event;
    const [striker, target] = [this.find(strikerId, frame, seat), this.find(targetId, frame, seat)];
    if (!striker || !target) return;
    const wound = this.above(target.at, 24);
    this.struckTicks.set(String(targetId), tick);
    this.effects.burst(wound, target.kind === "castle" ? "#8d849c" : "#fff", strong ? 7 : 3, strong ? 28 : 16);
    if (strong) this.effects.label(this.above(wound, 26), `${damage}!`, GOLD);
    if (striker.kind === "archer") this.effects.arrow(this.above(striker.at, 22), wound);
    if (striker.kind === "castle") {
      const x = striker.at.x + TOWER_TOP.x * this.layout.scale * (striker.ours ? 1 : -1);
      this.effects.arrow(this.above({ x, y: striker.at.y }, -TOWER_TOP.y), wound);
    }
    if (striker.kind === "ogre") this.effects.shake(strong ? 7 : 2.5);
    if (striker.kind === "ogre" && strong) seat.hitStop(90);
  }

  private showFall(at: Point, kind: Kind, ours: boolean, seat: Seat): void {
    seat.hitStop(kind === "ogre" ? 120 : 45);
    if (kind === "ogre") this.effects.shake(6);
    this.effects.add(450, (pen, age) => {
      pen.save();
      pen.globalAlpha = 1 - age * age;
      pen.translate(at.x, at.y);
      pen.rotate(Math.min(1, 2 * age) * (ours ? -1.4 : 1.4));
      this.sprites.soldier(pen, { x: 0, y: 0 }, kind, ours, { step: 0, blow: 0 });
      pen.restore();
    });
  }

  private showCollapse(frame: Frame, seat: Seat): void {
    for (const side of [0, 1].filter((side) => castleOf(frame, side)[0] <= 0)) {
      this.effects.burst(this.above(this.gate(side === seat.side), 60), "#b7afc4", 40, 120);
      this.effects.shake(16);
    }
  }
}
