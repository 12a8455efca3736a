/** Wakes, smoke, shot and splinters. None of it is in the simulation. */

import type { GameEvent } from "relica-client";

import { ahead, beamOf, distance, type Moment, type Point, type Ship } from "../model";

type Pen = CanvasRenderingContext2D;

interface Particle {
  from: Point;
  to: Point;
  radii: [number, number];
  colour: string;
  opacity: number;
  bornAt: number;
  life: number;
  /** Shot flies evenly and stays solid. The rest slows down and fades. */
  solid?: boolean;
}

const SHOT_METRES_PER_SECOND = 320;
const MAX_PARTICLES = 400;
const WAKE_POINTS = 20;
const WAKE_STEP_SECONDS = 0.35;
const CAPTION_SECONDS = 1.6;

const spread = (size: number) => (Math.random() - 0.5) * size;
const near = ({ x, y }: Point, size: number) => ({ x: x + spread(size), y: y + spread(size) });

export class Effects {
  private particles: Particle[] = [];
  private captions: { at: Point; text: string; colour: string; bornAt: number }[] = [];
  private readonly wakes = new Map<string, Point[]>();
  private wakesAt = 0;

  /** A player reads only the damage that their own ship deals and takes. A watcher reads it all. */
  show([kind, , , ...values]: GameEvent, moment: Moment, own: Ship | undefined, now: number): void {
    const ship = moment.ships[Number(values[0])];
    if (kind === "broadside") this.broadside(ship, values[1] as number, moment.ships[values[2] as number], moment, now);
    if (kind === "hit") {
      const [, damage, raking, shooter] = values as number[];
      this.splinter(ship, damage, now);
      if (own && own !== ship && own !== moment.ships[shooter]) return;
      const text = damage ? `${raking ? "Raked! " : ""}−${damage}` : "Miss";
      const colour = own === ship ? "#ff9d8f" : "#ffe9a8";
      this.captions.push({ at: near(ahead(ship, 0, 25), 36), text, colour, bornAt: now });
    }
    if (kind === "out") this.captions.push({ at: ahead(ship, 180, 45), text: "Struck!", colour: "#fff", bornAt: now });
  }

  drawWakes(pen: Pen, ships: Ship[], now: number): void {
    const stepping = now - this.wakesAt > WAKE_STEP_SECONDS;
    if (stepping) this.wakesAt = now;
    pen.fillStyle = "#cfeeff26";
    for (const ship of ships) {
      const stern = ahead(ship, ship.heading, -ship.kind.length * 0.4);
      const trail = [stern, ...(this.wakes.get(ship.slot) ?? []).filter((point) => distance(point, stern) < 250)];
      if (stepping) this.wakes.set(ship.slot, trail.slice(0, WAKE_POINTS));
      fillRibbon(pen, trail, ship.kind.length * 0.15);
      fillRibbon(pen, trail.slice(0, WAKE_POINTS / 2), ship.kind.length * 0.08);
    }
  }

  drawParticles(pen: Pen, now: number): void {
    this.particles = this.particles.filter(({ bornAt, life }) => now < bornAt + life).slice(-MAX_PARTICLES);
    for (const { from, to, radii, colour, opacity, bornAt, life, solid } of this.particles) {
      const age = (now - bornAt) / life;
      if (age < 0) continue;
      const way = solid ? age : 1 - (1 - age) ** 3;
      pen.globalAlpha = solid ? 1 : opacity * (1 - age);
      pen.fillStyle = colour;
      pen.beginPath();
      const radius = radii[0] + (radii[1] - radii[0]) * way;
      pen.arc(from.x + (to.x - from.x) * way, from.y + (to.y - from.y) * way, radius, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.globalAlpha = 1;
  }

  /** In screen pixels, so that they can be read at any zoom. */
  drawCaptions(pen: Pen, toScreen: (point: Point) => Point, now: number): void {
    this.captions = this.captions.filter(({ bornAt }) => now < bornAt + CAPTION_SECONDS);
    pen.font = "20px 'Lilita One'";
    for (const { at, text, colour, bornAt } of this.captions) {
      const [age, { x, y }] = [(now - bornAt) / CAPTION_SECONDS, toScreen(at)];
      pen.globalAlpha = Math.min(1, 3 * (1 - age));
      pen.fillStyle = "#0a2233";
      pen.fillText(text, x + 1, y - 30 * age + 2);
      pen.fillStyle = colour;
      pen.fillText(text, x, y - 30 * age);
    }
    pen.globalAlpha = 1;
  }

  private broadside(ship: Ship, battery: number, target: Ship | undefined, moment: Moment, now: number): void {
    const beam = beamOf(ship, battery);
    const guns = Math.round(2 + ship.kind.guns / 4);
    const flight = (target ? distance(ship, target) : ship.kind.range) / SHOT_METRES_PER_SECOND;
    const mark = target ? ahead(target, target.heading, target.speed * flight) : ahead(ship, beam, ship.kind.range);
    for (let gun = 0; gun < guns; gun++) {
      const from = ahead(ahead(ship, ship.heading, (gun / (guns - 1) - 0.5) * ship.kind.length * 0.7), beam, 12);
      const [bornAt, fall] = [now + Math.random() * 0.18, near(mark, 45)];
      const drift = near(ahead(ahead(from, beam, 30), moment.wind + 180, 22), 16);
      this.particles.push(
        { from, to: drift, radii: [4, 17], colour: "#f2f0ea", opacity: 0.75, bornAt, life: 2.4 },
        { from, to: ahead(from, beam, 12), radii: [7, 2], colour: "#ffc94d", opacity: 1, bornAt, life: 0.3 },
        { from, to: fall, radii: [2, 2], colour: "#10161c", opacity: 1, bornAt, life: flight, solid: true },
        { from: fall, to: fall, radii: [2, 8], colour: "#dff6ff", opacity: 0.7, bornAt: bornAt + flight, life: 0.8 },
      );
    }
  }

  private splinter(ship: Ship, damage: number, now: number): void {
    for (let piece = 0; piece < Math.min(damage / 15, 8); piece++) {
      const from = ahead(ship, ship.heading, spread(ship.kind.length * 0.8));
      const bornAt = now + Math.random() * 0.15;
      this.particles.push(
        { from, to: from, radii: [2, 8], colour: "#ffa63d", opacity: 1, bornAt, life: 0.45 },
        { from, to: near(from, 70), radii: [2, 1], colour: "#e0b070", opacity: 1, bornAt, life: 0.9 },
      );
    }
  }
}

/** A band along `trail` that tapers to nothing. */
function fillRibbon(pen: Pen, trail: Point[], halfWidth: number): void {
  const edge = (side: number) =>
    trail.map((point, index) => {
      const next = trail[index + 2] ?? trail.at(-1)!;
      const reach = (side * halfWidth * Math.sqrt(1 - index / (trail.length - 1 || 1))) / (distance(point, next) + 1);
      return { x: point.x + (next.y - point.y) * reach, y: point.y - (next.x - point.x) * reach };
    });
  pen.beginPath();
  for (const { x, y } of [...edge(1), ...edge(-1).reverse()]) pen.lineTo(x, y);
  pen.fill();
}
