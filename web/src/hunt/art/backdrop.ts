import type { GameMap, Weather } from "../catalog";
import { type Art, darker, lighter, mix, oval, type Pen, type Scatter, scatter } from "./pen";
import { type Land, LANDS } from "./scenery";

export const WIDTH = 960;
export const HEIGHT = 540;
export const PORTAL = { x: 738, y: 292, rx: 66, ry: 98 };

const HORIZON = 330;
const WHOLE = `M0 0H${WIDTH}V${HEIGHT}H0Z`;

/** The light that a weather casts, multiplied over the whole picture. */
const LIGHT: Record<string, string> = {
  rain: "#a4b4d4",
  storm: "#7c7cb4",
  heat: "#ffd4a4",
  snow: "#d8e2f8",
  fog: "#d4dade",
  blood_moon: "#d0707c",
  starfall: "#7474c4",
};

function stars(pen: Pen, random: Scatter): void {
  for (let n = 0; n < 70; n++) {
    pen.flat(oval(random(0, WIDTH), random(0, 170), random(0.5, 1.6)), "#fffbe6bb");
  }
}

function sky(pen: Pen, map: GameMap, land: Land, sunny: boolean, random: Scatter): void {
  pen.flat(
    WHOLE,
    pen.fade(0, HORIZON - 30, mix(map.sky, "#3a7ad8", land.night ? 0 : 0.2), land.haze),
  );
  if (land.night) return stars(pen, random);
  if (sunny) {
    pen.glow(290, 104, 190, "#fffbe0");
    pen.flat(oval(290, 104, 32), "#fffdf0");
  }
  const cloud = "M-70 0q-4-22 24-22q8-28 38-20q22-14 38 12q36-2 38 30Z";
  for (let x = 40; x < WIDTH; x += random(150, 260)) {
    pen.at(x, random(60, 190), random(0.6, 1.2), () => pen.flat(cloud, "#ffffff88"));
  }
}

function ridge(land: Land, height: number, random: Scatter): string {
  let path = `M-60 ${HEIGHT}V${HORIZON - height / 2}`;
  for (let x = -60; x < WIDTH;) {
    const [width, peak] = [random(130, 260), HORIZON - height * random(0.75, 1.3)];
    const foot = HORIZON - height * random(0.3, 0.55);
    path += `${land.jagged ? "L" : "Q"}${x + width / 2} ${peak} ${(x += width)} ${foot}`;
  }
  return `${path}V${HEIGHT}Z`;
}

function ground(pen: Pen, map: GameMap, land: Land, random: Scatter): void {
  const turf = pen.fade(HORIZON, HEIGHT, mix(map.ground, land.haze, 0.3), darker(map.ground, 0.16));
  pen.flat(`M0 ${HORIZON}Q240 312 480 ${HORIZON}T${WIDTH} 322V${HEIGHT}H0Z`, turf);
  land.floor?.(pen, random);
  pen.flat(oval(470, 452, 372, 70), `${land.trail}55`);
  pen.flat(oval(470, 454, 330, 56) + oval(720, 410, 110, 24), mix(land.trail, map.ground, 0.25));
  for (let n = 0; n < 26; n++) {
    const pebble = oval(random(200, 750), random(420, 492), random(3, 11), random(1.5, 3));
    pen.flat(pebble, n % 2 ? "#00000014" : "#ffffff1c");
  }
  for (let n = 0; n < 90; n++) {
    const [x, y] = [random(0, WIDTH), random(HORIZON + 10, HEIGHT)];
    if (Math.hypot((x - 470) / 350, (y - 456) / 66) < 1) continue;
    pen.at(x, y, (y - 220) / 260, () => land.small(pen, (colour) => colour, random));
  }
}

function arch(pen: Pen, map: GameMap): void {
  const { x, y, rx, ry } = PORTAL;
  const stone = mix("#9a94b0", map.ground, 0.22);
  pen.glow(x, y, 210, map.accent, "55");
  pen.flat(oval(x, y, rx + 8, ry + 8), darker(map.accent, 0.85));
  for (let n = 0; n < 13; n++) {
    const side = n % 2 ? 1 : -1;
    const turn = side * (6 - Math.floor((n + 1) / 2) + (n % 2)) * 0.43;
    const block = () => {
      pen.part("M-21-15L20-17L18 13L-17 14Z", n % 3 ? stone : lighter(stone, 0.14));
      pen.line(
        ["M-5-7l10 5l-10 7", "M0-8v13m-6-9l12 4", "M-6 5l6-12l6 12"][n % 3]!,
        lighter(map.accent),
        2.5,
      );
    };
    const [bx, by] = [x + Math.sin(turn) * (rx + 17), y - Math.cos(turn) * (ry + 15)];
    pen.at(bx, by, n === 12 ? 1.25 : 1.08, block, (turn * 180) / Math.PI);
  }
  pen.part(`M${x - 84} ${y + ry - 6}h168l4 14h-176Z`, stone);
  pen.part(`M${x - 102} ${y + ry + 8}h204l5 15h-214Z`, stone);
}

function weatherLight(pen: Pen, weather: string, random: Scatter): void {
  pen.context.globalCompositeOperation = "multiply";
  pen.flat(WHOLE, LIGHT[weather] ?? "#ffffff");
  pen.context.globalCompositeOperation = "source-over";
  if (weather === "starfall") stars(pen, random);
  if (weather === "fog") pen.flat(WHOLE, pen.fade(120, HEIGHT, "#dfe6ec99", "#dfe6ec22"));
  if (weather === "blood_moon") {
    pen.glow(290, 100, 150, "#ff3040");
    pen.flat(oval(290, 100, 42), "#ff6a5e");
    pen.flat(oval(276, 88, 9) + oval(304, 112, 12) + oval(280, 120, 5), "#d8444a");
  }
}

/** A map's landscape and portal. Each `seed` lays the same land out differently. */
export function backdrop(map: GameMap, seed: number, weather?: Weather): Art {
  const land = LANDS[map.scenery];
  const weatherId = weather?.id ?? "clear";
  const draw = (pen: Pen) => {
    const random = scatter(seed + 11);
    const grove = (count: number, y: number, scale: number, distance: number) => {
      const tone = (colour: string) => mix(colour, mix(land.haze, land.hills, 0.45), distance);
      for (let n = 0; n < count; n++) {
        const x = ((n + random(0.1, 0.9)) * WIDTH) / count;
        pen.at(x, y + random(0, 10), scale * random(0.75, 1.2), () => land.tall(pen, tone, random));
      }
    };
    sky(pen, map, land, ["clear", "heat"].includes(weatherId), scatter(seed + 5));
    land.sky?.(pen, random);
    pen.flat(ridge(land, 130, random), mix(land.hills, land.haze, 0.55));
    pen.flat(ridge(land, 76, random), mix(land.hills, land.haze, 0.28));
    grove(land.count * 2, HORIZON - 4, 0.42, 0.62);
    ground(pen, map, land, random);
    grove(land.count, HORIZON + 4, 0.72, 0.28);
    for (const x of [26, WIDTH - 22])
      pen.at(x, 410, 1.9, () => land.tall(pen, (c) => darker(c, 0.16), random));
    weatherLight(pen, weatherId, random);
    arch(pen, map);
    for (let x = 0; x < WIDTH; x += random(40, 130)) {
      pen.at(x, HEIGHT + 8, random(1.4, 2.3), () =>
        land.small(pen, (c) => darker(c, 0.55), random),
      );
    }
    pen.flat(WHOLE, pen.fade(470, HEIGHT, "#1a103000", "#1a103055"));
  };
  return { key: `backdrop/${map.id}/${seed}/${weatherId}`, box: [0, 0, WIDTH, HEIGHT], draw };
}
