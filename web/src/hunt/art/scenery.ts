// What grows or stands on each kind of map. Things are drawn with their foot at the origin.
import type { Scenery } from "../catalog";
import { darker, lighter, mix, oval, type Pen, type Scatter, sparkle } from "./pen";

/** `tone` fades a colour into the distance. */
type Thing = (pen: Pen, tone: (colour: string) => string, random: Scatter) => void;

export interface Land {
  /** The sky at the horizon. */
  haze: string;
  hills: string;
  jagged?: boolean;
  night?: boolean;
  /** What is special about the place, behind the hills and then on the ground. */
  sky?(pen: Pen, random: Scatter): void;
  floor?(pen: Pen, random: Scatter): void;
  trail: string;
  count: number;
  tall: Thing;
  small: Thing;
}

const oak: Thing = (pen, tone, random) => {
  const leaf = mix("#2f8a4a", "#7cbf45", random(0, 1));
  pen.flat("M-16 0Q-6-20-8-90H8Q6-20 18 0Z", tone("#6b4636"));
  const crowns = [
    [-34, -92, 32],
    [34, -96, 34],
    [0, -128, 42],
    [0, -88, 34],
  ] as const;
  for (const [x, y, r] of crowns) pen.flat(oval(x, y, r), tone(darker(leaf, 0.25)));
  for (const [x, y, r] of crowns) pen.flat(oval(x - 4, y - 8, r * 0.82), tone(leaf));
  pen.flat(oval(-14, -146, 16, 10) + oval(-44, -106, 10, 7), tone(lighter(leaf, 0.25)));
};

const flowers: Thing = (pen, tone, random) => {
  pen.flat("M-12 0l-4-14l9 9l3-17l5 16l9-12l-2 18Z", tone("#3f8a3c"));
  if (random(0, 1) < 0.5) return;
  pen.flat(oval(-4, -22, 5), tone(random(0, 1) < 0.5 ? "#fff4dc" : "#ff9ab8"));
  pen.flat(oval(-4, -22, 2), tone("#ffc94a"));
};

const willow: Thing = (pen, tone, random) => {
  pen.flat("M-26 0Q-4-20-12-70Q-16-100-40-120L-4-104L30-130Q6-90 8-60Q6-20 28 0Z", tone("#3d3a34"));
  pen.flat(oval(-30, -128, 42, 20) + oval(26, -140, 48, 24), tone("#41694a"));
  pen.flat(oval(18, -148, 32, 12) + oval(-38, -134, 24, 9), tone("#5c8a55"));
  for (let x = -64; x < 70; x += 11) pen.line(`M${x} -128v${random(20, 74)}`, tone("#41694a"), 5);
};

const reeds: Thing = (pen, tone) => {
  pen.line("M0 0Q0-20-4-38M4 0Q8-14 14-26M-4 0Q-8-10-16-18", tone("#7d9a4c"), 2.5);
  pen.line("M-4-38l-1-9M14-26l4-7", tone("#6b4430"), 5);
};

const cactus: Thing = (pen, tone, random) => {
  if (random(0, 1) < 0.45) {
    pen.flat("M-50 0L-38-70L-42-96L22-100L26-64L48 0Z", tone("#c9784a"));
    pen.flat("M2-99L22-100L26-64L48 0H14Z", tone("#a05a48"));
    pen.line("M-36-68H22M-41-38H32", tone("#e09a62"), 4);
    return;
  }
  pen.line("M0-6V-92M0-36H-24V-64M0-50H22V-78", tone("#3f8f68"), 16);
  pen.line("M-3-10V-92M-27-42V-64M19-58V-78", tone("#74bd80"), 4);
};

const rock =
  (colour: string): Thing =>
  (pen, tone) => {
    pen.flat("M-15 0L-10-11L2-15L13-8L16 0Z", tone(darker(colour, 0.2)));
    pen.flat("M-15 0L-10-11L2-15L4-5L-2 0Z", tone(lighter(colour, 0.12)));
  };

const crystals =
  (from: string, to: string, size: number): Thing =>
  (pen, tone, random) => {
    const colour = mix(from, to, random(0, 1));
    pen.glow(0, -40 * size, 80 * size, tone(colour), "44");
    for (const [x, scale, lean] of [
      [-16, 0.6, -24],
      [18, 0.7, 20],
      [0, 1, -3],
    ] as const) {
      const shard = () => {
        pen.flat("M-11 0L-15-84L0-112L15-84L11 0Z", tone(darker(colour, 0.35)));
        pen.flat("M-11 0L-15-84L0-112L2-80L0 0Z", tone(colour));
      };
      pen.at(x * size, 0, scale * size, shard, lean);
    }
  };

const pine: Thing = (pen, tone) => {
  pen.flat("M-6 0V-30H6V0Z", tone("#5a4040"));
  for (const [y, scale] of [
    [-18, 1],
    [-56, 0.8],
    [-90, 0.6],
  ] as const) {
    pen.at(0, y, scale, () => {
      pen.flat("M-48 0L0-78L48 0Q0 12-48 0Z", tone("#2f6670"));
      pen.flat("M-34-22L0-78L30-28L16-22L4-32L-10-18L-20-28Z", tone("#f4faff"));
    });
  }
};

const spire: Thing = (pen, tone, random) => {
  const top = random(-150, -80);
  pen.flat(`M-38 0L-22-50L-8 ${top}L8-60L20-84L38 0Z`, tone("#241a26"));
  pen.line(`M-8 ${top}L8-60M20-84L37-2M-6-8l-5-20l6-14`, tone("#e85a2a"), 2);
};

const ruin: Thing = (pen, tone, random) => {
  pen.at(0, random(-90, 0), 1, () => {
    pen.flat("M-40-22H40L26-2L12 2L0 26L-14 0L-28-4Z", tone("#2a2058"));
    pen.flat(oval(0, -22, 40, 7), tone("#6a58c0"));
    pen.flat("M-12-24V-104L-2-96L4-112L12-100V-24Z", tone("#b8a8f0"));
    pen.line("M-4-28V-90M5-28V-96", tone("#7a68c8"), 2.5);
  });
};

function pools(colour: string, shine: string): Land["floor"] {
  return (pen, random) => {
    for (const [x, y, r] of [
      [110, 372, 120],
      [520, 352, 90],
      [880, 500, 130],
      [60, 520, 110],
    ] as const) {
      pen.flat(oval(x, y, r, r / 7) + oval(x + random(20, 60), y + 9, r * 0.6, r / 9), colour);
      pen.line(`M${x - r / 2} ${y - 3}h${r / 3}m14 7h${r / 4}`, shine, 2.5);
    }
  };
}

export const LANDS: Record<Scenery, Land> = {
  forest: {
    haze: "#f4f6cf",
    hills: "#4f9a86",
    trail: "#c9b36e",
    count: 13,
    tall: oak,
    small: flowers,
  },
  swamp: {
    haze: "#dfe6b0",
    hills: "#4c7468",
    trail: "#6f6c44",
    count: 9,
    tall: willow,
    small: reeds,
    floor: pools("#5f9488", "#b6dcc0"),
  },
  desert: {
    haze: "#fff3d0",
    hills: "#e08f5a",
    trail: "#f2d796",
    count: 5,
    tall: cactus,
    small: rock("#c98f5a"),
    sky(pen) {
      pen.flat("M360 300L480 140L610 300ZM560 300L630 206L710 300Z", "#f2bd84");
      pen.flat("M510 300L480 140L610 300ZM650 300L630 206L710 300Z", "#d99a74");
    },
  },
  cave: {
    haze: "#3f5a8f",
    hills: "#221c40",
    trail: "#5c5280",
    jagged: true,
    night: true,
    count: 6,
    tall: crystals("#5ad8ff", "#c07aff", 1),
    small: crystals("#5ad8ff", "#ff8ad8", 0.2),
    sky(pen, random) {
      pen.flat("M0 0H960V330H0Z", pen.fade(0, 330, "#17132b", "#3f5a8f"));
      for (const [colour, reach] of [
        ["#2b2a52", 230],
        ["#130f24", 130],
      ] as const) {
        for (let x = -30; x < 960; x += random(30, 64)) {
          pen.flat(`M${x} 0q26 30 38 ${random(40, reach)}L${x + 62} 20L${x + 90} 0Z`, colour);
        }
      }
    },
  },
  snow: {
    haze: "#fdf0ee",
    hills: "#7fa0d0",
    trail: "#bcd4ec",
    jagged: true,
    count: 12,
    tall: pine,
    small: rock("#a8bcd8"),
    sky(pen) {
      pen.flat("M250 320L470 70L720 320Z", "#9db8e0");
      pen.flat("M392 158L470 70L566 166L516 150L492 184L462 144L430 172Z", "#ffffff");
    },
  },
  volcano: {
    haze: "#e8622f",
    hills: "#33182a",
    trail: "#54393a",
    jagged: true,
    night: true,
    count: 8,
    tall: spire,
    small: rock("#4a3440"),
    sky(pen) {
      pen.glow(470, 120, 190, "#ff8a3a");
      pen.flat("M230 320Q400 220 432 122H508Q550 230 730 320Z", "#42202c");
      pen.flat("M432 122H508L516 150L498 142L502 214L480 150L462 180L452 144L422 152Z", "#ff9a3a");
    },
    floor: pools("#ff6a2a", "#ffd76a"),
  },
  void: {
    haze: "#7a44b0",
    hills: "#241a5a",
    trail: "#4a3f94",
    night: true,
    count: 6,
    tall: ruin,
    small: (pen, tone) => pen.flat(sparkle(0, -6, 7), tone("#e0aaff")),
    sky(pen) {
      pen.glow(470, 150, 200, "#e08aff", "55");
      pen.flat(oval(470, 160, 62), pen.fade(100, 220, "#ffc4ec", "#6a44c0"));
      pen.at(470, 160, 1, () => pen.line("M-58-14C-170 14 170 34 60-12", "#ffe6fbaa", 5), -16);
    },
  },
};
