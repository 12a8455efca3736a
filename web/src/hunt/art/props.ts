// Small things, for the scene and as the interface's icons.
import {
  type Art,
  BONE,
  darker,
  GOLD,
  INK,
  lighter,
  oval,
  type Pen,
  sparkle,
  STEEL,
  WOOD,
} from "./pen";

const centred = (key: string, radius: number, draw: Art["draw"]): Art => ({
  key,
  box: [-radius, -radius, 2 * radius, 2 * radius],
  draw,
});

export const swirl = (colour: string) =>
  centred(`swirl/${colour}`, 100, (pen) => {
    pen.glow(0, 0, 100, colour, "ff");
    for (let arm = 0; arm < 5; arm++) {
      const draw = () => {
        pen.flat("M0 0C30-34 78-8 72 58C62 8 32-12 0 0Z", `${lighter(colour, 0.2)}aa`);
        pen.flat(sparkle(30, -66, 5), BONE);
      };
      pen.at(0, 0, 1, draw, arm * 72);
    }
    pen.glow(0, 0, 42, "#ffffff", "ff");
  });

export const shadow = centred("shadow", 40, (pen) => pen.flat(oval(0, 0, 38, 9), "#1a103044"));

export const bubble = centred("bubble", 80, (pen) => {
  pen.flat(oval(0, 0, 76), "#9fdcff2a");
  pen.line(oval(0, 0, 76), "#c8eeffaa", 2.5);
  pen.line("M-58-26A64 64 0 0 1-22-60", "#ffffffcc", 5);
});

export const spark = (colour: string) =>
  centred(`spark/${colour}`, 14, (pen) => {
    pen.glow(0, 0, 14, colour, "88");
    pen.flat(sparkle(0, 0, 11), lighter(colour, 0.3));
  });

export const slash = centred("slash", 60, (pen) =>
  pen.flat("M-38-54Q52-30 36 56Q26-14-38-54Z", "#ffffff"),
);

export const arrow = centred("arrow", 30, (pen) => {
  pen.limb("M-24 0H18", "#e0b070", 2);
  pen.bit("M16-4L27 0L16 4ZM-26-4L-16 0L-26 4Z", BONE);
});

export const fireball = centred("fireball", 36, (pen) => {
  pen.glow(8, 0, 28, "#ff9a3a");
  pen.flat("M10-12A12 12 0 0 1 10 12Q-10 12-34 0Q-10-12 10-12Z", "#ff7a2f");
  pen.flat(oval(10, 0, 8, 7), "#fff0a0");
});

export const raindrop = centred("raindrop", 14, (pen) => pen.line("M3-12L-3 12", "#dcecffaa", 1.8));
export const snowflake = centred("snowflake", 5, (pen) => pen.flat(oval(0, 0, 3.5), "#ffffff"));
export const mist = centred("mist", 110, (pen) => pen.glow(0, 0, 110, "#eef2f6", "66"));

export const lightning = centred("lightning", 170, (pen) => {
  const bolt = "M10-168L-16-90L14-76L-22 10L6 20L-14 160M14-76L52-20L44 24";
  pen.line(bolt, "#b8a8ff66", 12);
  pen.line(bolt, "#ffffff", 3.5);
});

export const tent = centred("tent", 90, (pen) => {
  pen.limb("M-8-70V-86", WOOD, 3);
  pen.bit("M-6-87l22 6l-22 6Z", "#e8455a");
  pen.part("M-8-72L-80 16H70Z", "#e8c890");
  pen.bit("M-8-44Q-14-8-34 15H24Q0-8-8-44Z", "#4a2c3a");
  pen.line("M-40-26L-62 10M26-28L52 10", "#c9784a", 5);
});

export const logs = centred("logs", 70, (pen) => {
  pen.glow(0, -10, 60, "#ffa040", "77");
  pen.limb("M-20 4L20-4M-20-4L20 4", WOOD, 7);
});

export const flame = centred("flame", 50, (pen) => {
  pen.bit("M0 0Q-22-4-15-24Q-11-20-8-22Q-8-36 3-46Q4-32 13-26Q23-4 0 0Z", "#ff7a2f");
  pen.flat("M0-2Q-12-6-5-17Q0-20 2-27Q14-8 0-2Z", "#ffe27a");
});

export const coin = centred("coin", 16, (pen) => {
  pen.ball(0, 0, 12, 12, GOLD);
  pen.flat(sparkle(0, 0, 7), "#c9821a");
});

export const chest = centred("chest", 30, (pen) => {
  pen.part("M-24-2H24V20H-24Z", WOOD);
  pen.part("M-24-2Q-26-20-12-20H12Q26-20 24-2Z", lighter(WOOD, 0.15));
  pen.line("M-14-18V18M14-18V18", GOLD, 4);
  pen.bit("M-4-6h8v11h-8Z", GOLD);
});

export const padlock = centred("padlock", 20, (pen) => {
  pen.limb("M-7-2V-8a7 7 0 0 1 14 0V-2", STEEL, 3);
  pen.part("M-12-2H12V15H-12Z", GOLD);
  pen.line("M0 4v5", INK, 4);
});

export const flask = (colour: string) =>
  centred(`flask/${colour}`, 28, (pen) => {
    pen.bit("M-5-24H5V-16H-5Z", WOOD);
    pen.bit("M-7-17H7V-9A17 17 0 1 1-7-9Z", "#dcecf8");
    pen.flat("M-15 1Q-6-3 0 1T15 1A16 16 0 1 1-15 1Z", colour);
    pen.line("M-10 6q0 7 6 10", "#ffffffaa", 3);
  });

const GEAR: Record<string, (pen: Pen, colour: string) => void> = {
  weapon(pen, colour) {
    pen.part("M-10 4L14-22L23-23L22-14L-4 10Z", colour);
    pen.limb("M-15 0L0 15M-9 9L-19 19", GOLD, 4);
  },
  helm(pen, colour) {
    pen.part("M-19 18V-2Q-18-21 0-21Q18-21 19-2V18L6 21H-6Z", colour);
    pen.line("M-11 0H11M0 0V19", INK, 5);
  },
  armour(pen, colour) {
    pen.part("M-8-19Q0-10 8-19L23-13L20 0L14-2V20H-14V-2L-20 0L-23-13Z", colour);
    pen.line("M-12 11H12", darker(colour, 0.6), 4);
  },
  gloves(pen, colour) {
    pen.part("M-9 12L-20-3Q-17-9-10-3V-16Q2-26 15-15L13 12Z", colour);
    pen.line("M-2-17V-6M6-17V-6");
    pen.bit("M-12 12H16V21H-12Z", darker(colour));
  },
  boots(pen, colour) {
    pen.part("M-14-16H6V4Q22 6 21 20H-15Z", colour);
    pen.bit("M-17-21H9V-12H-17Z", darker(colour));
  },
  ring(pen, colour) {
    pen.limb(oval(0, 7, 13), colour, 5);
    pen.part("M-10-15L-5-22H5L10-15L0-4Z", "#ff6a8a");
  },
  amulet(pen, colour) {
    pen.limb("M-15-21Q-16-2 0 2Q16-2 15-21", colour, 2.5);
    pen.part("M0-3L11 9L0 23L-11 9Z", "#5ad8e8");
  },
};

/** A slot that a designer adds is drawn as an amulet. */
export const gear = (slot: string, colour: string) =>
  centred(`gear/${slot}/${colour}`, 28, (pen) => (GEAR[slot] ?? GEAR.amulet!)(pen, colour));

export const compass = centred("compass", 28, (pen) => {
  pen.part("M-23-16L-8-21L8-16L23-21V16L8 21L-8 16L-23 21Z", "#f2dca8");
  pen.line("M-15 11Q-10-6 2 2", WOOD, 3);
  pen.line("M7-11l9 9m0-9l-9 9", "#d6304a", 4);
});

export const star = centred("star", 28, (pen) => {
  pen.part("M0-23L7-8L23-6L11 5L14 21L0 13L-14 21L-11 5L-23-6L-7-8Z", GOLD);
});

export const scroll = centred("scroll", 28, (pen) => {
  pen.part("M-16-18H16V18H-16Z", BONE);
  pen.line("M-9-7H9M-9 0H9M-9 7H2", WOOD);
  pen.limb("M-19-18H19M-19 18H19", "#c98a45", 5);
});

export const trophy = centred("trophy", 28, (pen) => {
  pen.limb("M-13-14H-21Q-22-1-10 1M13-14H21Q22-1 10 1M0 6V16", GOLD, 3);
  pen.part("M-14-21H14Q15 7 0 8Q-15 7-14-21Z", GOLD);
  pen.bit("M-12 16H12V22H-12Z", WOOD);
});

export const present = centred("present", 28, (pen) => {
  pen.limb("M0-11Q-16-28-14-14ZM0-11Q16-28 14-14Z", GOLD, 3);
  pen.part("M-18-2H18V21H-18Z", "#e8455a");
  pen.bit("M-21-11H21V-1H-21Z", lighter("#e8455a", 0.2));
  pen.flat("M-4-11H4V21H-4Z", GOLD);
});

export const pip = (colour: string) =>
  centred(`pip/${colour}`, 10, (pen) => pen.bit("M0-7L7 0L0 7L-7 0Z", colour));
