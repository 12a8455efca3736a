/** The water, the wind upon it, and the shoals that ring it. */

import { ahead, type Point } from "../model";

type Pen = CanvasRenderingContext2D;

export interface Area {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export function drawSea(pen: Pen, area: Area, wind: number, seconds: number, radius: number): void {
  pen.fillStyle = "#176087";
  pen.fillRect(area.left, area.top, area.right - area.left, area.bottom - area.top);
  drawDeeps(pen, area);
  pen.lineCap = "round";
  drawWaves(pen, area, seconds);
  drawShoals(pen, area, radius + 40);
  drawGusts(pen, area, wind, seconds);
}

/** One scattered point in each cell of a grid that is fixed to the sea, with a number from 0 to 1. */
function scatter(area: Area, cell: number, visit: (point: Point, luck: number) => void): void {
  for (let column = Math.floor(area.left / cell) - 1; column * cell < area.right + cell; column++) {
    for (let row = Math.floor(area.top / cell) - 1; row * cell < area.bottom + cell; row++) {
      const noise = (salt: number) => Math.abs(Math.sin(column * 127.1 + row * 311.7 + salt + cell) * 43758.5) % 1;
      visit({ x: (column + noise(1)) * cell, y: (row + noise(2)) * cell }, noise(3));
    }
  }
}

function drawDeeps(pen: Pen, area: Area): void {
  pen.fillStyle = "#165c83";
  scatter(area, 330, ({ x, y }, luck) => {
    pen.beginPath();
    pen.ellipse(x, y, 90 + luck * 110, 40 + luck * 45, -0.25, 0, 2 * Math.PI);
    pen.fill();
  });
}

function drawShoals(pen: Pen, area: Area, radius: number): void {
  const farthest = Math.hypot(Math.max(-area.left, area.right), Math.max(-area.top, area.bottom));
  for (const [index, colour] of ["#2789a3", "#49b0b4", "#e3d6a4", "#6f9e58"].entries()) {
    if (farthest < radius + index * 55) return;
    pen.beginPath();
    pen.rect(area.left, area.top, area.right - area.left, area.bottom - area.top);
    for (let degrees = 0; degrees < 360; degrees += 1.5) {
      const ripple = Math.sin((degrees * Math.PI) / 20) * 7 + Math.sin((degrees * Math.PI) / 7.5 + index) * 4;
      const { x, y } = ahead({ x: 0, y: 0 }, degrees, radius + index * 55 + 11 + ripple);
      if (degrees) pen.lineTo(x, y);
      else pen.moveTo(x, y);
    }
    pen.fillStyle = colour;
    pen.fill("evenodd");
  }
}

function drawWaves(pen: Pen, area: Area, seconds: number): void {
  pen.strokeStyle = "#3a84a8";
  pen.lineWidth = 1.4;
  scatter(area, 85, ({ x, y }, luck) => {
    const size = 8 * Math.sin(seconds * 0.7 + luck * 40);
    if (size < 1) return;
    pen.beginPath();
    pen.moveTo(x - size, y);
    pen.quadraticCurveTo(x - size / 3, y + size / 8, x, y - size / 3);
    pen.quadraticCurveTo(x + size / 3, y + size / 8, x + size, y);
    pen.stroke();
  });
}

function drawGusts(pen: Pen, area: Area, wind: number, seconds: number): void {
  pen.lineWidth = 1.2;
  pen.strokeStyle = "#d9f2ff";
  scatter(area, 210, (origin, luck) => {
    const age = (seconds / 3 + luck) % 1;
    const [tail, head] = [0, 42].map((length) => ahead(origin, wind + 180, age * 170 + length));
    pen.globalAlpha = 0.3 * Math.sin(age * Math.PI);
    pen.beginPath();
    pen.moveTo(tail.x, tail.y);
    pen.lineTo(head.x, head.y);
    pen.stroke();
  });
  pen.globalAlpha = 1;
}
