// Monsters face left with their feet at the origin, and stand about 130 high.
import { BONE, darker, GOLD, INK, lighter, mix, oval, type Pen, sparkle, STEEL, WOOD } from "./pen";

/** Draws in a colour, and returns the top of the head, where a mini-boss wears its crown. */
export type Creature = (pen: Pen, colour: string) => readonly [x: number, y: number];

const MAW = "#5a1630";

function eye(pen: Pen, x: number, y: number, r: number, white = "#fffbe6"): void {
  pen.bit(oval(x, y, r * 0.85, r), white);
  pen.flat(oval(x - r * 0.3, y + r * 0.1, r * 0.42, r * 0.6), INK);
  pen.line(`M${x - r * 1.2} ${y - r * 0.6}L${x + r} ${y - r * 1.3}`, INK, 4);
}

function embers(pen: Pen, x: number, y: number, gap: number, colour: string): void {
  pen.glow(x + gap / 2, y, gap * 1.2, colour, "66");
  pen.flat(
    `M${x - 6} ${y - 5}l12 4q-2 7-8 5t-4-9ZM${x + gap + 7} ${y - 5}l-13 4q2 7 9 5t4-9Z`,
    colour,
  );
}

function fangs(pen: Pen, x: number, y: number, count: number, gap: number): void {
  for (let n = 0; n < count; n++) pen.flat(`M${x + n * gap} ${y}l3.500 9l3.500-9Z`, BONE);
}

function spots(pen: Pen, colour: string, ...places: [number, number, number][]): void {
  for (const [x, y, r] of places) pen.flat(oval(x, y, r, r * 0.8), colour);
}

function legs(pen: Pen, colour: string, height: number, width: number, ...places: number[]): void {
  for (const x of places)
    pen.limb(`M${x} ${-height}q6 ${height / 2} 0 ${height - width / 2}h-6`, colour, width);
}

export const blob: Creature = (pen, colour) => {
  pen.part(
    "M-62-2Q-80-4-70-22Q-66-84-14-100Q-2-104 6-120Q18-106 26-96Q68-74 70-22Q84-2 60-2Z",
    colour,
  );
  spots(pen, lighter(colour, 0.4), [38, -44, 9], [24, -72, 6], [46, -22, 5]);
  pen.line("M-44-68Q-36-84-20-88", "#ffffffaa", 6);
  eye(pen, -42, -50, 10);
  eye(pen, -10, -50, 12);
  pen.bit("M-44-28Q-26-24-6-28Q-12-12-26-12Q-40-14-44-28Z", MAW);
  fangs(pen, -38, -27, 2, 18);
  return [-4, -100];
};

export const toad: Creature = (pen, colour) => {
  pen.part("M-70-52Q-64-92-14-92Q56-96 66-26Q64-4 30-4H-30Q-68-14-70-52Z", colour);
  pen.flat("M-66-44Q-30-34 2-44Q14-20 0-7H-28Q-60-16-66-44Z", lighter(colour, 0.55));
  pen.line("M-69-50Q-30-34 4-50", INK, 3.5);
  spots(pen, darker(colour), [26, -72, 7], [42, -58, 5], [18, -54, 4]);
  pen.ball(46, -24, 28, 22, colour);
  legs(pen, colour, 28, 12, -46, -4);
  for (const x of [-48, -12]) pen.ball(x, -90, 16, 16, colour);
  for (const x of [-50, -14]) eye(pen, x, -90, 10, "#ffe066");
  return [-28, -104];
};

export const wolf: Creature = (pen, colour) => {
  pen.part("M52-70Q84-74 88-116Q112-64 62-48Z", darker(colour, 0.15));
  legs(pen, darker(colour), 46, 12, -12, 56);
  pen.part("M-36-88Q-4-102 20-86Q66-90 66-54Q62-32 36-38Q6-32-30-36Z", colour);
  legs(pen, colour, 44, 14, -28, 40);
  pen.part(
    "M-46-112L-12-112L-18-102L2-94L-8-84L4-70L-12-66L-10-48L-26-52L-36-34L-56-66Z",
    lighter(colour, 0.3),
  );
  pen.part("M-66-108L-64-136L-46-112ZM-48-110L-30-136L-26-102Z", darker(colour, 0.15));
  pen.part(
    "M-100-88L-76-98Q-66-118-44-114Q-20-106-26-80Q-34-60-60-62L-90-66L-72-74L-96-76Z",
    colour,
  );
  fangs(pen, -93, -76, 2, 10);
  pen.bit(oval(-98, -86, 4), INK);
  eye(pen, -60, -94, 7, "#ffe066");
  return [-46, -116];
};

export const boar: Creature = (pen, colour) => {
  pen.limb("M66-58q18-4 14-16t-8 2", colour, 4);
  legs(pen, darker(colour, 0.45), 30, 14, -14, 52);
  pen.part(
    "M-46-88L-40-114L-26-102L-14-122L-2-104L14-118L20-98L38-106L40-88L58-88L50-66Z",
    darker(colour, 0.5),
  );
  pen.part("M-58-80Q-20-112 30-92Q74-80 70-48Q64-18 20-22H-36Q-66-40-58-80Z", colour);
  legs(pen, darker(colour, 0.2), 28, 16, -32, 34);
  pen.line("M10-66l10 8M22-72l10 8M34-66l8 7", darker(colour), 3);
  pen.part(
    "M-88-58L-66-80Q-46-92-32-84L-14-100Q-8-76-18-68Q-14-34-50-28L-86-30Z",
    lighter(colour, 0.12),
  );
  pen.ball(-88, -44, 10, 15, mix(colour, "#ff9a9a", 0.6));
  spots(pen, INK, [-92, -45, 2.2], [-85, -45, 2.2]);
  pen.bit("M-54-34Q-80-30-78-70Q-70-48-54-44Z", BONE);
  eye(pen, -50, -64, 7);
  return [-44, -92];
};

export const crocodile: Creature = (pen, colour) => {
  pen.part("M-20-56l8-18l10 14l10-18l10 18l12-14l6 18l14-10l2 18Z", darker(colour));
  pen.part("M-40-56Q20-74 62-40Q88-32 106-58Q104-8 50-14H-36Z", colour);
  legs(pen, colour, 24, 15, -20, 42);
  pen.flat("M-98-58L-30-44L-96-22Z", MAW);
  pen.part("M-104-28L-30-40Q-20-18-42-14L-98-16Z", lighter(colour, 0.3));
  pen.at(-100, -58, 1, () => fangs(pen, 0, 0, 5, 11), 12);
  pen.part("M-106-60Q-108-78-92-74L-62-70Q-50-92-32-80Q-14-64-26-40Z", colour);
  eye(pen, -46, -70, 7, "#ffe066");
  return [-44, -86];
};

function flier(wings: (pen: Pen, colour: string) => void): Creature {
  return (pen, colour) => {
    wings(pen, colour);
    pen.limb("M-22-70l-12 22l6 10M-6-68l-4 24l8 10", darker(colour, 0.6), 3);
    pen.bit("M50-44L66-14L64-52Z", BONE);
    pen.part("M4-88Q48-104 66-66Q72-44 58-36Q8-40 4-88Z", colour);
    pen.line("M36-88Q34-66 18-60M56-74Q52-54 36-46", INK, 8);
    pen.ball(-10, -84, 22, 20, darker(colour, 0.45));
    pen.line("M-50-108q-4-22-22-22M-38-110q2-24-12-30", INK, 3.5);
    pen.ball(-44, -90, 24, 22, colour);
    pen.bit("M-62-76l-2 14l10-10ZM-46-70l-2 13l10-12Z", BONE);
    eye(pen, -50, -92, 10, "#ffd0c4");
    return [-42, -112];
  };
}

export const wasp = flier((pen) => {
  pen.part("M-6-98Q-20-150 10-164Q28-140-6-98Z", "#d8f0ff");
  pen.part("M-2-98Q22-150 58-144Q52-108-2-98Z", "#eef9ff");
});

export const moth = flier((pen, colour) => {
  pen.part("M-8-96Q-50-150-8-172Q26-150-8-96Z", darker(colour, 0.25));
  pen.part("M-4-94Q6-176 74-160Q92-128 60-114Q84-90-4-94Z", lighter(colour, 0.2));
  spots(pen, darker(colour, 0.6), [48, -138, 13]);
  spots(pen, BONE, [48, -138, 6]);
});

export const beetle: Creature = (pen, colour) => {
  pen.limb("M-24-30l-18 8l-6 20M8-26l-8 10l-2 14M38-30l18 8l6 20", darker(colour, 0.55), 6);
  pen.part("M-38-26Q-44-104 16-104Q76-100 72-26Q16-14-38-26Z", colour);
  pen.line("M-10-98Q14-70 8-22", darker(colour, 0.5), 3);
  pen.line("M22-90Q46-86 54-64", "#ffffff99", 6);
  pen.part("M-66-56Q-104-70-88-116Q-82-82-50-72Z", lighter(colour, 0.5));
  pen.ball(-48, -46, 28, 25, darker(colour, 0.35));
  eye(pen, -56, -48, 9);
  return [-36, -84];
};

export const spider: Creature = (pen, colour) => {
  pen.limb("M-20-50L-66-104L-98-4M0-50L70-96L104-4", darker(colour, 0.4), 6);
  pen.ball(34, -76, 46, 42, colour);
  pen.flat("M26-104h24l-8 18l8 18h-24l8-18Z", "#d6304a");
  pen.limb("M-20-44L-58-66L-72-4M-6-40L14-56L20-4M0-44L50-60L70-4", darker(colour, 0.15), 6);
  pen.bit("M-54-34l2 22l10-18ZM-32-30l0 20l11-20Z", BONE);
  pen.ball(-32, -52, 29, 25, colour);
  spots(pen, "#c2203f", [-48, -52, 7], [-28, -52, 8], [-42, -66, 4], [-28, -67, 4]);
  return [-30, -78];
};

export const stump: Creature = (pen, colour) => {
  pen.limb(
    "M34-76l30-14l6-26M64-90l18-2M-32-70l-32 2l-14-22M-64-68l-14 12",
    darker(colour, 0.15),
    9,
  );
  pen.part(
    "M-54-2Q-34-18-36-60L-40-116L-24-106L-12-122L4-108L22-120L38-110Q30-40 42-24L60-2L26-6L14 0L-2-10L-20 0L-28-8Z",
    colour,
  );
  pen.line("M22-96q-4 24 2 40M12-40v20M-26-26l-4 10", darker(colour, 0.5), 3);
  for (const [x, y, r] of [
    [-24, -120, 20],
    [26, -122, 22],
    [0, -134, 22],
    [70, -120, 11],
  ] as const)
    pen.ball(x, y, r, r * 0.75, "#69b84a");
  pen.bit(
    "M-30-86l16 6l-2 10l-13-2ZM10-86l-16 6l2 10l13-2ZM-28-52l8 5l8-6l8 6l10-5l-4 18h-26Z",
    INK,
  );
  embers(pen, -22, -75, 23, "#ffe066");
  return [0, -148];
};

export const mushroom: Creature = (pen, colour) => {
  pen.limb("M-26-50l-24 8l-6-12M26-50l22 12", "#e8dcc0", 9);
  pen.part("M-24-90H24Q42-30 30-2H8L0-10L-8-2H-32Q-42-30-24-90Z", "#f0e4c8");
  pen.part("M-70-82Q-62-144 2-144Q64-142 72-82Q0-62-70-82Z", colour);
  spots(pen, lighter(colour, 0.7), [-34, -108, 12], [8, -124, 10], [40, -98, 12], [-2, -92, 7]);
  eye(pen, -20, -50, 7);
  eye(pen, 4, -50, 8);
  pen.line("M-18-28q10-9 20 0", INK, 3.5);
  return [0, -142];
};

export const serpent: Creature = (pen, colour) => {
  const body = "M88-46Q84-14 50-16H0Q-34-18-22-48Q16-84-4-112Q-16-126-36-120";
  pen.limb("M88-46q2-14 12-20", colour, 10);
  pen.part("M0-130l20-4l-4 16l20 6l-14 12l14 14l-22 4Z", darker(colour, 0.4));
  pen.limb(body, darker(colour, 0.25), 30);
  pen.at(-2, -3, 1, () => pen.line(body, colour, 21));
  spots(
    pen,
    lighter(colour, 0.5),
    [2, -92, 5],
    [-10, -66, 5],
    [-24, -36, 5],
    [8, -20, 5],
    [36, -20, 5],
    [66, -22, 5],
  );
  pen.line("M-66-102l-24 6l-8-5m8 5l-6 8", "#e8455a", 3);
  pen.part("M-82-118Q-60-148-30-140Q-10-128-20-108Q-40-88-70-92L-54-106Z", colour);
  fangs(pen, -76, -114, 2, 10);
  eye(pen, -46, -124, 8, "#ffe066");
  return [-38, -142];
};

export const spirit: Creature = (pen, colour) => {
  pen.glow(0, -88, 88, colour, "77");
  pen.part(
    "M-46-92Q-50-132-14-142Q4-146 14-168Q26-150 24-136Q36-138 44-150Q56-110 44-76Q42-44 68-28Q38-20 26-36Q16-20 0-38Q-14-26-22-46Q-44-58-46-92Z",
    colour,
  );
  pen.limb("M-36-70q-20 4-30-8M14-68q-12 14-26 8", lighter(colour, 0.2), 9);
  pen.flat(oval(-14, -102, 26, 21), darker(colour, 0.85));
  embers(pen, -26, -102, 22, "#ffffff");
  pen.flat(sparkle(-62, -128, 9) + sparkle(68, -92, 7), lighter(colour, 0.6));
  return [-10, -140];
};

function biped(dress: (pen: Pen, colour: string) => void): Creature {
  return (pen, colour) => {
    legs(pen, darker(colour, 0.45), 36, 13, -10, 16);
    pen.limb("M20-78q22 10 16 32M-16-76l-26 20", darker(colour, 0.15), 11);
    pen.part("M-22-90H22Q34-60 30-26L18-32L8-22L-4-32L-16-24L-28-28Q-30-60-22-90Z", colour);
    pen.line("M-25-48H28", darker(colour, 0.6), 7);
    dress(pen, colour);
    pen.bit(oval(-44, -55, 7), darker(colour, 0.15));
    return [-4, -132];
  };
}

export const raider = biped((pen, colour) => {
  pen.part("M-42-60Q-52-104-88-120Q-86-78-52-54Z", STEEL);
  pen.limb("M-56-52L-38-66", GOLD, 4);
  pen.part(
    "M-34-98Q-36-134-2-136L34-142Q24-128 28-106Q28-78-4-78Q-30-78-34-98Z",
    darker(colour, 0.15),
  );
  pen.flat(oval(-11, -104, 19, 15), INK);
  embers(pen, -20, -104, 17, "#ffe066");
});

export const skeleton = biped((pen) => {
  pen.limb("M-38-36L-58-116", WOOD, 5);
  pen.part("M-94-94Q-66-136-22-118Q-62-116-94-94Z", STEEL);
  pen.part("M-32-104Q-34-134-4-134Q26-134 24-106Q22-92 8-90V-80H-22V-92Q-30-94-32-104Z", BONE);
  pen.flat(oval(-19, -108, 7, 8) + oval(2, -108, 8, 8), INK);
  spots(pen, "#6ae0ff", [-20, -107, 3], [1, -107, 3]);
  pen.line("M-14-88v7M-7-88v7M0-88v7");
});

export const imp = biped((pen, colour) => {
  pen.limb("M-40-20L-50-116M-62-126q0 18 13 16t10-18M-50-116l-2-20", STEEL, 3.5);
  pen.bit("M-24-124l-6-28l20 20ZM4-130l18-22l-2 30ZM20-112l26-8l-22 24Z", "#c2303f");
  pen.ball(-4, -106, 28, 26, colour);
  eye(pen, -18, -110, 6);
  eye(pen, 2, -110, 7);
  pen.bit("M-22-95H6Q-6-80-22-95Z", BONE);
});

export const golem: Creature = (pen, colour) => {
  const core = mix(lighter(colour, 0.5), "#ffd27a", 0.6);
  pen.part("M-32-44H-6L-4-2H-40ZM10-44H36L44-2H8Z", darker(colour, 0.2));
  pen.part("M-44-112L-70-100L-78-56L-52-52Z", darker(colour, 0.2));
  pen.part("M10-124l10-30l12 14l14-10l2 32Z", lighter(colour, 0.45));
  pen.part("M-50-110L-20-130H30L58-108L42-56L28-34H-26L-40-60Z", colour);
  pen.line("M-4-70l-14 14l2 14M-4-70l20 10l10-6M-4-70l10-18", core, 3);
  pen.glow(-4, -70, 26, core);
  pen.bit("M-4-81l9 11l-9 11l-9-11Z", core);
  pen.part("M44-116L72-104L78-60L50-56Z", colour);
  pen.part(
    "M46-64L80-66L86-30L68-20L44-28ZM-84-62L-50-60L-46-28L-68-20L-88-30Z",
    lighter(colour, 0.12),
  );
  pen.part("M-42-132L-30-144H0L10-130L6-100H-38Z", lighter(colour, 0.12));
  pen.flat("M-39-128H3V-113H-38Z", INK);
  embers(pen, -28, -120, 19, core);
  return [-16, -144];
};

export const bird: Creature = (pen, colour) => {
  pen.part("M-14-96Q-44-130-34-170L-22-154L-10-166L-4-146L10-150L10-100Z", darker(colour));
  pen.part("M22-66L76-58L62-48L72-34L52-36L50-22L14-48Z", darker(colour, 0.2));
  pen.limb("M-12-48l-6 22l-10 4m10-4l4 8M8-48l-2 22l-10 5m10-5l6 7", GOLD, 3.5);
  pen.ball(-2, -74, 36, 31, colour);
  pen.flat(oval(-16, -66, 16, 18), lighter(colour, 0.5));
  pen.part(
    "M0-86Q14-150 92-160L80-138L94-132L72-116L82-106L56-98L60-86Q30-70 0-86Z",
    lighter(colour, 0.12),
  );
  pen.line("M26-100L66-132M32-92L58-106", darker(colour), 2.5);
  pen.part("M-56-106Q-50-130-26-126L-8-132L-14-116Q-8-86-34-84Q-54-86-56-106Z", colour);
  pen.bit("M-52-112Q-78-112-78-88Q-66-98-50-94Z", GOLD);
  eye(pen, -38, -108, 7);
  return [-34, -128];
};

const WEBBED_WING = "M0 0Q10-58 44-72Q82-58 96-14Q78-28 68-8Q52-24 40-2Q24-14 0 0Z";

function webbedWing(pen: Pen, colour: string): void {
  pen.part(WEBBED_WING, colour);
  pen.line("M44-70L68-10M44-70L40-4", darker(colour, 0.5), 2.5);
}

export const bat: Creature = (pen, colour) => {
  for (const side of [-1, 1]) {
    pen.context.scale(-1, 1);
    pen.at(12, -76, 1, () => webbedWing(pen, darker(colour, 0.1 - side * 0.1)));
    pen.part("M6-112L28-144L30-98Z", colour);
  }
  pen.ball(0, -84, 33, 35, colour);
  eye(pen, -16, -90, 8, "#ffe066");
  eye(pen, 8, -90, 8, "#ffe066");
  pen.line("M-18-72H10");
  fangs(pen, -16, -71, 2, 16);
  return [0, -120];
};

export const dragon: Creature = (pen, colour) => {
  pen.at(-14, -84, 0.85, () => webbedWing(pen, darker(colour, 0.45)), -32);
  pen.part("M36-52Q82-30 96-70L88-74L108-92L112-66L104-68Q94-4 30-18Z", colour);
  legs(pen, darker(colour), 30, 14, -26);
  pen.part("M-56-104L-28-116Q-22-84 8-80Q58-74 54-34Q48-12 4-14Q-44-16-46-62Z", colour);
  pen.flat("M-50-96L-40-96Q-34-40 4-17Q-42-20-44-62Z", lighter(colour, 0.6));
  legs(pen, colour, 32, 17, -8, 36);
  pen.at(6, -70, 0.95, () => webbedWing(pen, mix(colour, "#ffb36b", 0.3)), -10);
  pen.bit("M-42-132L-10-150L-28-120ZM-56-134L-40-158L-42-128Z", BONE);
  pen.part(
    "M-100-118L-72-126Q-60-142-40-136Q-20-126-28-104Q-40-90-62-92L-90-94L-70-103L-98-104Z",
    colour,
  );
  fangs(pen, -94, -104, 2, 10);
  eye(pen, -56, -119, 7, "#ffe066");
  return [-54, -138];
};
