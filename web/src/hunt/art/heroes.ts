// Heroes face right with their feet at the origin. A class's weapon decides its whole look.
import type { HeroClass, Weapon } from "../catalog";
import { type Art, BONE, darker, GOLD, INK, lighter, oval, type Pen, STEEL, WOOD } from "./pen";

interface Look {
  skin: string;
  robed?: boolean;
  behind(pen: Pen, colour: string): void;
  outfit(pen: Pen, colour: string): void;
  head(pen: Pen, colour: string): void;
  /** Upright, gripped at the origin. */
  weapon(pen: Pen, colour: string): void;
}

export const HAND = { x: 27, y: -40 };

const CAPE = "M-12-64Q-38-46-42-10Q-28-4-20-10Q-8-4 2-12L8-60Z";
const LEATHER = "#6b4430";

const LOOKS: Record<Weapon, Look> = {
  shield: {
    skin: "#f3c39a",
    behind(pen, colour) {
      pen.part(CAPE, darker(colour, 0.2));
      pen.part("M2-114Q-2-142-26-136Q-46-128-42-100Q-30-116-10-108Z", colour);
    },
    outfit(pen, colour) {
      pen.ball(16, -58, 10, 8, STEEL);
      pen.part("M-34-62Q-14-70 6-62Q8-26-14-12Q-36-26-34-62Z", STEEL);
      pen.flat("M-29-58Q-14-64 1-58Q2-31-14-19Q-30-31-29-58Z", colour);
      pen.line("M-14-55V-28M-23-45H-5", GOLD, 5);
    },
    head(pen) {
      pen.part("M-26-70Q-36-118 2-118Q34-118 31-94H2Q-3-84-2-66Q-16-62-26-70Z", STEEL);
      pen.limb("M-27-97H31", GOLD, 4);
      pen.flat(oval(-14, -80, 2.5), INK);
    },
    weapon(pen) {
      pen.part("M-6-12V-62L0-73L6-62V-12Z", STEEL);
      pen.limb("M-11-11H11M0-8V11", GOLD, 4);
    },
  },
  axe: {
    skin: "#e8a877",
    behind(pen) {
      pen.part("M-14-70L-34-62L-28-54L-38-42L-28-38L-32-22L-8-30Z", "#8a7466");
      pen.part("M14-108Q40-108 36-138Q52-110 28-96Z", BONE);
    },
    outfit(pen) {
      pen.limb("M-14-58L16-32", LEATHER, 5);
      pen.ball(-16, -58, 12, 9, "#a8917e");
    },
    head(pen) {
      pen.part("M-12-82Q0-72 14-77Q24-74 30-80Q32-58 20-52L12-42L4-52Q-12-58-12-82Z", "#e8702a");
      pen.line("M9-69Q15-66 21-69");
      pen.part("M-27-95Q-26-120 2-120Q29-120 30-97Z", "#8f96a8");
      pen.part("M-14-112Q-36-112-36-140Q-56-108-20-98Z", BONE);
      pen.line("M3-94L12-91M27-94L20-91", INK, 3);
    },
    weapon(pen) {
      pen.limb("M0 18V-70", WOOD, 5);
      pen.part("M2-60Q16-62 22-76Q42-52 22-26Q16-42 2-44Z", STEEL);
      pen.part("M-2-58Q-10-60-15-68Q-26-52-15-36Q-10-44-2-46Z", STEEL);
    },
  },
  bow: {
    skin: "#f3c39a",
    behind(pen, colour) {
      pen.limb("M-30-62L-42-84M-25-62L-34-88", BONE, 3);
      pen.part(CAPE, darker(colour, 0.25));
      pen.part("M-38-68L-24-74L-8-34L-22-28Z", WOOD);
    },
    outfit(pen, colour) {
      pen.limb("M14-58L-14-32", LEATHER, 4);
      pen.part("M-22-64Q2-70 22-64L4-46Z", lighter(colour, 0.15));
    },
    head(pen, colour) {
      pen.bit("M-4-104H28L26-94L18-99L10-93L4-98L-4-86Z", "#c9772f");
      pen.part(
        "M-4-60Q-34-62-32-96L-46-116Q-24-114-10-119Q26-126 35-96Q18-108 2-102Q-12-86-4-60Z",
        colour,
      );
    },
    weapon(pen) {
      pen.line("M-6-32V32", BONE, 1.5);
      pen.limb("M-6-32Q-3-24 3-17Q10 0 3 17Q-3 24-6 32", "#c98a45", 4.5);
    },
  },
  staff: {
    skin: "#c98a5e",
    robed: true,
    behind: (pen) => pen.part("M-20-104Q-42-76-32-52Q-16-56-4-66Z", "#4a2440"),
    outfit: (pen) =>
      pen.flat("M-22-5Q-22-16-14-22Q-13-13-7-12Q-5-22 2-26Q3-14 9-12Q12-18 17-20L22-5Z", "#ffd45e"),
    head(pen, colour) {
      pen.part(
        "M-24-104Q-16-134-8-146Q-20-146-34-136Q-24-164 4-156Q16-134 26-104Z",
        darker(colour, 0.12),
      );
      pen.line("M-19-112Q2-108 22-112", "#7a2438", 8);
      pen.part("M-44-94Q-30-110 2-108Q34-112 46-98Q2-98-44-94Z", colour);
    },
    weapon(pen) {
      pen.glow(0, -68, 28, "#ffb347");
      pen.limb("M0 34V-50M-8-58Q0-44 8-58", WOOD, 4.5);
      pen.bit("M0-55Q-14-60-8-73Q-3-76 1-88Q16-68 8-59Z", "#ff7a2f");
      pen.flat(oval(0, -65, 4, 6), "#fff0a0");
    },
  },
  mace: {
    skin: "#8f5c3e",
    robed: true,
    behind(pen) {
      pen.glow(0, -112, 44, "#fff2b8", "88");
      pen.limb(oval(0, -131, 20, 5), GOLD, 3.5);
      pen.part(CAPE, BONE);
    },
    outfit(pen) {
      pen.bit("M-4-60H12L14-8L4-3L-6-8Z", BONE);
      pen.line("M4-46V-26M-1-39H9", "#e09a20", 3.5);
    },
    head(pen) {
      pen.part("M-4-60Q-38-54-31-92Q-26-120 2-119Q30-119 32-96Q16-104 0-99Q-10-84-4-60Z", BONE);
      pen.line("M-4-64Q-11-86-1-101Q16-106 30-99", GOLD, 3.5);
    },
    weapon(pen) {
      pen.limb("M0 14V-40", WOOD, 5);
      pen.bit("M0-69L5-58L17-60L12-49L18-39L5-39L0-32L-5-39L-18-39L-12-49L-17-60L-5-58Z", STEEL);
      pen.ball(0, -49, 10, 10, GOLD);
    },
  },
  rapier: {
    skin: "#f7d2b0",
    behind(pen) {
      pen.part("M-12-64Q-36-54-50-28Q-30-22 4-30Z", "#d6406a");
      pen.part("M-18-100Q-42-92-40-66Q-26-70-16-76Z", "#3a2a4a");
    },
    outfit(pen) {
      pen.bit("M-2-62H14L10-46L6-50L2-46Z", BONE);
      pen.limb("M-17-31L18-35", "#d6406a", 4);
    },
    head(pen, colour) {
      pen.line("M8-76Q14-80 17-77Q21-80 27-77", "#3a2a4a", 3);
      pen.part("M-4-116Q-22-150-54-128Q-34-128-22-106Z", BONE);
      pen.part("M-22-102Q-20-126 4-127Q22-126 24-106Z", darker(colour, 0.15));
      pen.part("M-42-92Q-24-112 10-110Q34-112 46-120Q40-98 6-98Q-20-98-42-92Z", colour);
    },
    weapon(pen) {
      pen.limb("M0-10V-78", STEEL, 2.5);
      pen.limb("M8-8Q14 6 1 11", GOLD, 2);
      pen.bit("M-10-6Q0-22 10-6Z", GOLD);
    },
  },
};

function drawBody(pen: Pen, { weapon, colour }: HeroClass, asleep: boolean): void {
  const look = LOOKS[weapon];
  look.behind(pen, colour);
  pen.part("M-16-26H-3V-8Q3-6 2-1H-17Z", LEATHER);
  pen.part("M4-26H16V-9Q24-7 23-1H4Z", LEATHER);
  pen.limb(`M12-54L${HAND.x - 3} ${HAND.y - 2}`, darker(colour, 0.2), 9);
  pen.part(
    look.robed
      ? "M-14-66H15Q22-34 25-4H-25Q-22-34-14-66Z"
      : "M-15-66H16Q22-44 21-20H-21Q-22-44-15-66Z",
    colour,
  );
  if (!look.robed) {
    pen.line("M-18-30H18", LEATHER, 6);
    pen.flat("M1-34h8v8h-8Z", GOLD);
  }
  pen.limb("M-14-54Q-24-46-21-38", darker(colour, 0.1), 9);
  pen.bit(oval(-20, -35, 5), look.skin);
  look.outfit(pen, colour);
  pen.ball(2, -88, 27, 26, look.skin);
  for (const x of [8, 22]) {
    if (asleep) pen.line(`M${x - 3}-86q3 3 6 0`);
    else pen.flat(oval(x, -86, 3, 4.6), INK);
    if (!asleep) pen.flat(oval(x - 0.8, -88, 1.1), "#ffffff");
  }
  pen.flat(oval(1, -77, 4.5, 2.6), "#ff6b6b55");
  pen.line("M13-74q3 2.500 6 0", INK, 1.8);
  look.head(pen, colour);
}

function drawWeapon(pen: Pen, { weapon, colour }: HeroClass): void {
  pen.at(0, 0, 1, () => LOOKS[weapon].weapon(pen, colour), weapon === "bow" ? 18 : 22);
  pen.bit(oval(0, 0, 5.5), LOOKS[weapon].skin);
}

export const heroBody = (hero: HeroClass, asleep = false): Art => ({
  key: `body/${hero.id}/${asleep}`,
  box: [-62, -168, 124, 174],
  draw: (pen) => drawBody(pen, hero, asleep),
});

export const heroWeapon = (hero: HeroClass): Art => ({
  key: `weapon/${hero.id}`,
  box: [-24, -96, 88, 146],
  draw: (pen) => drawWeapon(pen, hero),
});

export const heroFigure = (hero: HeroClass): Art => ({
  key: `figure/${hero.id}`,
  box: [-80, -166, 174, 174],
  draw(pen) {
    pen.flat(oval(2, 0, 36, 7), "#00000040");
    drawBody(pen, hero, false);
    pen.at(HAND.x, HAND.y, 1, () => drawWeapon(pen, hero));
  },
});

export const heroFace = (hero: HeroClass): Art => ({
  key: `face/${hero.id}`,
  box: [-42, -136, 88, 88],
  draw: (pen) => drawBody(pen, hero, false),
});
