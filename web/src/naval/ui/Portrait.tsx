import { useEffect, useRef } from "preact/hooks";

import { drawShip } from "../draw/ship";
import type { ShipClass } from "../model";

const [WIDTH, HEIGHT] = [108, 60];
const DENSITY = 3;

export function Portrait({ kind, side }: { kind: ShipClass; side: number }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const pen = canvas.current!.getContext("2d")!;
    pen.reset();
    pen.scale(DENSITY, DENSITY);
    const pose = { x: WIDTH / 2 - 5, y: HEIGHT / 2, heading: 90, sail: 2, rigging: 1, struck: false };
    drawShip(pen, { ...pose, kind, side }, 310, 0);
  }, [kind, side]);
  return <canvas class="portrait" ref={canvas} width={WIDTH * DENSITY} height={HEIGHT * DENSITY} aria-hidden="true" />;
}
