/** A ship from above, drawn bow up in hundredths of her length. */

import { SIDE_COLOURS, clamp, radians, turnBetween, type Ship } from "../model";

type Pen = CanvasRenderingContext2D;
export type Figure = Pick<Ship, "x" | "y" | "heading" | "kind" | "side" | "sail" | "rigging" | "struck">;

/** Ships are drawn larger than life, so that they read at a distance. */
const ENLARGEMENT = 1.2;

const HULL = new Path2D("M0-50C9-41 14-26 14-6C14 14 13 32 10 46Q0 50-10 46C-13 32-14 14-14-6C-14-26-9-41 0-50Z");
const PLANKS = new Path2D("M-5-32V42M0-40V42M5-32V42");
const MASTS = [[-2], [-17, 14], [-24, 1, 25]];

export function drawShip(pen: Pen, ship: Figure, wind: number, seconds: number): void {
  const scale = (ship.kind.length * ENLARGEMENT) / 100;
  const colour = ship.struck ? "#8a949a" : SIDE_COLOURS[ship.side];
  const windOnDeck = turnBetween(ship.heading, wind);
  const masts = MASTS[ship.kind.length < 42 ? 0 : ship.kind.length < 52 ? 1 : 2];
  pen.save();
  pen.translate(ship.x, ship.y);
  pen.rotate(radians(ship.heading));
  pen.scale(scale, scale);
  pen.lineJoin = pen.lineCap = "round";
  drawHull(pen, ship, colour);
  const drawing = Math.abs(windOnDeck) >= ship.kind.closestToWind - 4;
  const brace = -Math.sign(windOnDeck) * clamp((180 - Math.abs(windOnDeck)) * 0.32, 0, 38);
  for (const [index, mast] of masts.entries()) {
    const belly = drawing ? 1 : 0.4 + 0.2 * Math.sin(seconds * 14 + index * 2);
    const width = (masts.length === 1 ? 30 : index === 1 ? 27 : 23) * (ship.sail === 2 ? 1.12 : 0.9);
    drawSail(pen, ship, mast, brace, width, belly);
  }
  drawPennant(pen, masts[masts.length >> 1], windOnDeck, ship.struck ? "#fff" : colour, seconds);
  pen.restore();
}

function drawHull(pen: Pen, ship: Figure, colour: string): void {
  pen.lineWidth = 9;
  pen.strokeStyle = "#06243833";
  pen.stroke(HULL);
  pen.beginPath();
  pen.moveTo(0, -46);
  pen.lineTo(0, -64);
  const ports = Math.round(2 + ship.kind.guns / 3);
  for (let port = 0; port < ports; port++) {
    const y = -22 + (port * 52) / (ports - 1);
    const reach = 18 - Math.abs(y + 2) / 13;
    pen.moveTo(-reach, y);
    pen.lineTo(reach, y);
  }
  pen.lineWidth = 2.4;
  pen.strokeStyle = "#22190f";
  pen.stroke();
  pen.fillStyle = ship.struck ? "#5d554c" : "#c3945a";
  pen.fill(HULL);
  pen.lineWidth = 0.7;
  pen.strokeStyle = "#5b3b1c66";
  pen.stroke(PLANKS);
  pen.fillStyle = ship.struck ? "#443e38" : "#8c5f30";
  pen.fillRect(-10, 31, 20, 15);
  pen.lineWidth = 5;
  pen.strokeStyle = "#2d1e10";
  pen.stroke(HULL);
  pen.lineWidth = 2.8;
  pen.strokeStyle = colour;
  pen.stroke(HULL);
}

function drawSail(pen: Pen, ship: Figure, mast: number, brace: number, width: number, belly: number): void {
  const depth = [6, 22, 32][ship.sail] * (ship.sail ? belly : 1) * (0.6 + 0.4 * ship.rigging);
  pen.save();
  pen.translate(0, mast);
  pen.rotate(radians(brace));
  pen.beginPath();
  pen.moveTo(-width, 0);
  pen.bezierCurveTo(-width * 0.7, -depth * 0.8, width * 0.7, -depth * 0.8, width, 0);
  pen.quadraticCurveTo(0, -depth * 0.25, -width, 0);
  pen.fillStyle = ship.struck ? "#a9a59b" : ship.rigging < 0.6 ? "#ddd3bd" : "#fffaf0";
  pen.fill();
  pen.lineWidth = 0.8;
  pen.strokeStyle = "#6d624d";
  pen.stroke();
  pen.beginPath();
  pen.moveTo(-width, 0);
  pen.lineTo(width, 0);
  pen.lineWidth = 1.8;
  pen.strokeStyle = "#3b2812";
  pen.stroke();
  pen.restore();
}

function drawPennant(pen: Pen, mast: number, windOnDeck: number, colour: string, seconds: number): void {
  const flutter = 3 * Math.sin(seconds * 7);
  pen.translate(0, mast);
  pen.rotate(radians(windOnDeck));
  pen.beginPath();
  pen.moveTo(-4, 0);
  pen.quadraticCurveTo(-4 - flutter, 14, flutter, 30);
  pen.quadraticCurveTo(4 - flutter, 14, 4, 0);
  pen.fillStyle = colour;
  pen.fill();
}
