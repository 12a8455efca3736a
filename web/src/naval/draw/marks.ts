/** What is drawn to explain: gun arcs, where one cannot sail, names, and ships out of sight. */

import { SIDE_COLOURS, beamOf, bears, clamp, radians } from "../model";
import type { Moment, Point, Rules, Ship } from "../model";

type Pen = CanvasRenderingContext2D;

const EDGE_PIXELS = 18;

/** A canvas measures angles from the east. */
function arc(pen: Pen, centre: Point, radius: number, middle: number, halfWidth: number): void {
  pen.arc(centre.x, centre.y, radius, radians(middle - halfWidth - 90), radians(middle + halfWidth - 90));
}

/** Each arc grows back as its guns reload, and turns gold when they bear. */
export function drawGunArcs(pen: Pen, ship: Ship, moment: Moment, rules: Rules): void {
  for (const [battery, loaded] of ship.loaded.entries()) {
    const ready = loaded === 1 && bears(ship, battery, moment, rules);
    pen.beginPath();
    pen.moveTo(ship.x, ship.y);
    arc(pen, ship, ship.kind.range * loaded, beamOf(ship, battery), rules.gunArc);
    pen.fillStyle = ready ? "#ffd04d4d" : loaded === 1 ? "#ffffff14" : "#ffffff0a";
    pen.fill();
    pen.beginPath();
    arc(pen, ship, ship.kind.range, beamOf(ship, battery), rules.gunArc);
    pen.lineWidth = ready ? 3 : 1.5;
    pen.strokeStyle = ready ? "#ffd04d" : "#ffffff55";
    pen.stroke();
  }
}

/** A ring round one's own ship, red where the wind is too far ahead to sail. */
export function drawWindRing(pen: Pen, ship: Ship, wind: number): void {
  const stroke = (middle: number, halfWidth: number, colour: string, width: number) => {
    pen.beginPath();
    arc(pen, ship, ship.kind.length * 0.85 + 8, middle, halfWidth);
    [pen.strokeStyle, pen.lineWidth] = [colour, width];
    pen.stroke();
  };
  stroke(wind + 180, 180 - ship.kind.closestToWind, "#b6f5c877", 1.5);
  stroke(wind, ship.kind.closestToWind, "#ff8a7acc", 3);
}

/** A hull bar just under the ship, and under that a name, which may be empty. */
export function drawLabel(pen: Pen, ship: Ship, at: Point, scale: number, name: string, colour: string): void {
  const depth = ship.kind.length * (0.36 + 0.3 * Math.abs(Math.cos(radians(ship.heading))));
  const [y, half] = [at.y + depth * scale + 3, clamp(20 * scale, 13, 22)];
  pen.fillStyle = "#0a2233";
  pen.fillRect(at.x - half - 1, y, 2 * half + 2, 6);
  pen.fillText(name, at.x, y + 20, 170);
  pen.fillStyle = SIDE_COLOURS[ship.side];
  pen.fillRect(at.x - half, y + 1, 2 * half * ship.hull, 4);
  pen.fillStyle = colour;
  pen.fillText(name, at.x, y + 19, 170);
}

export function drawPointer(pen: Pen, ship: Ship, at: Point, width: number, height: number): void {
  const [x, y] = [clamp(at.x, EDGE_PIXELS, width - EDGE_PIXELS), clamp(at.y, EDGE_PIXELS, height - EDGE_PIXELS)];
  pen.save();
  pen.translate(x, y);
  pen.rotate(Math.atan2(at.y - height / 2, at.x - width / 2));
  pen.beginPath();
  for (const corner of [[11, 0], [-7, 8], [-3, 0], [-7, -8]]) pen.lineTo(corner[0], corner[1]);
  pen.fillStyle = SIDE_COLOURS[ship.side];
  pen.fill();
  pen.restore();
}
