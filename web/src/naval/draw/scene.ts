/** The canvas behind everything: one picture of the sea, and of a battle if there is one. */

import { ahead, bearing, clamp, distance, enemiesOf } from "../model";
import type { Moment, Point, Rules, Ship } from "../model";
import type { Session } from "../session";
import { Effects } from "./effects";
import { drawGunArcs, drawLabel, drawPointer, drawWindRing } from "./marks";
import { drawSea } from "./sea";
import { drawShip } from "./ship";

/** `scale` is pixels to the metre. */
type Camera = Point & { scale: number };

const MAX_PIXELS = 3_000_000;
const CAMERA_SECONDS = 0.7;
const INSTRUMENT_MS = 100;
const NPC_NAMES_FROM_SCALE = 0.85;

export class Scene {
  private readonly pen: CanvasRenderingContext2D;
  private effects = new Effects();
  private camera: Camera | undefined;
  private session: Session | undefined;
  private drawnAt = 0;
  private publishedAt = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly rules: Rules,
  ) {
    this.pen = canvas.getContext("2d", { alpha: false })!;
  }

  draw(session: Session | undefined, nowMs: number): void {
    if (session !== this.session) [this.session, this.effects, this.camera] = [session, new Effects(), undefined];
    const seconds = nowMs / 1000;
    const played = session?.advance(nowMs);
    if (!session || !played || session.lobby.value?.phase === "lobby") {
      return this.drawWater({ x: 0, y: 0, scale: 1.3 }, 300, seconds);
    }

    const { moment, events } = played;
    if (nowMs - this.publishedAt >= INSTRUMENT_MS) [session.shown.value, this.publishedAt] = [moment, nowMs];
    const own = moment.ships.find(({ slot }) => slot === session.commanded);
    for (const event of events) this.effects.show(event, moment, own, seconds);
    const camera = this.moveCamera(own ? framing(own, moment) : overview(moment), seconds);
    this.drawWater(camera, moment.wind, seconds);
    this.effects.drawWakes(this.pen, moment.ships, seconds);
    if (own) {
      drawGunArcs(this.pen, own, moment, this.rules);
      drawWindRing(this.pen, own, moment.wind);
    }
    for (const ship of moment.ships) drawShip(this.pen, ship, moment.wind, seconds);
    this.effects.drawParticles(this.pen, seconds);
    this.drawWords(session, moment, camera, seconds);
  }

  private moveCamera(wanted: Camera, seconds: number): Camera {
    const [camera, share] = [this.camera ?? wanted, 1 - Math.exp((this.drawnAt - seconds) / CAMERA_SECONDS)];
    const ease = (axis: keyof Camera) => camera[axis] + (wanted[axis] - camera[axis]) * share;
    this.drawnAt = seconds;
    return (this.camera = { x: ease("x"), y: ease("y"), scale: ease("scale") });
  }

  /** Leaves the pen drawing in metres. */
  private drawWater({ x, y, scale }: Camera, wind: number, seconds: number): void {
    const density = this.fit();
    const [halfWidth, halfHeight] = [innerWidth / 2 / scale, innerHeight / 2 / scale];
    const area = { left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight };
    const zoom = scale * density;
    this.pen.setTransform(zoom, 0, 0, zoom, -area.left * zoom, -area.top * zoom);
    drawSea(this.pen, area, wind, seconds, this.rules.seaRadius);
  }

  private drawWords(session: Session, moment: Moment, camera: Camera, seconds: number): void {
    const { pen } = this;
    const toScreen = ({ x, y }: Point) => ({
      x: (x - camera.x) * camera.scale + innerWidth / 2,
      y: (y - camera.y) * camera.scale + innerHeight / 2,
    });
    const density = this.fit();
    pen.setTransform(density, 0, 0, density, 0, 0);
    pen.textAlign = "center";
    pen.font = "800 13px Nunito";
    for (const ship of moment.ships.filter(({ struck }) => !struck)) {
      const [at, isOwn] = [toScreen(ship), ship.slot === session.commanded];
      if (at.x > 0 && at.x < innerWidth && at.y > 0 && at.y < innerHeight) {
        const person = isOwn ? "You" : !ship.npc && session.captainOf(ship.slot)?.name;
        const name = person || (camera.scale > NPC_NAMES_FROM_SCALE ? ship.name : "");
        const colour = isOwn ? "#ffd04d" : person ? "#fff" : "#bcd9e8";
        drawLabel(pen, ship, at, camera.scale, ship.slot === moment.flagship ? `★ ${name}` : name, colour);
      } else {
        drawPointer(pen, ship, at, innerWidth, innerHeight);
      }
    }
    this.effects.drawCaptions(pen, toScreen, seconds);
  }

  /** Keeps the canvas the size of the window, and returns its pixels to the window's one. */
  private fit(): number {
    const density = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (innerWidth * innerHeight)));
    const [width, height] = [Math.floor(innerWidth * density), Math.floor(innerHeight * density)];
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    return density;
  }
}

/** One's own ship, with a lean towards the nearest enemy. */
function framing(own: Ship, moment: Moment): Camera {
  const [enemy = own] = enemiesOf(own, moment).sort((a, b) => distance(own, a) - distance(own, b));
  const gap = distance(own, enemy);
  const span = clamp(gap * 1.2 + 230, 560, 820);
  const centre = ahead(own, bearing(own, enemy), Math.min(gap * 0.4, span * 0.24));
  return { ...centre, scale: Math.min(innerWidth, innerHeight) / span };
}

function overview({ ships }: Moment): Camera {
  const fighting = ships.some(({ struck }) => !struck) ? ships.filter(({ struck }) => !struck) : ships;
  const [[left, right], [top, bottom]] = (["x", "y"] as const).map((axis) => {
    const values = fighting.map((ship) => ship[axis]);
    return [Math.min(...values) - 170, Math.max(...values) + 170];
  });
  const scale = Math.min(innerWidth / (right - left), innerHeight / (bottom - top), 1.6);
  return { x: (left + right) / 2, y: (top + bottom) / 2, scale };
}
