/** The cards that give orders, and the numbers around the field. */

import { castle, mine } from "./art/buildings";
import { OURS, type Pen, THEIRS, blankCanvas, placed } from "./art/pen";
import { SOLDIERS } from "./art/soldiers";
import { type Frame, type Kind, type Order, type Rules, TICKS_PER_SECOND, castleOf } from "./model";

const REST = { step: 0.5, blow: 0 };

export function element<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

/** Writing the same text again would make the browser lay the page out again. */
export function write(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

function picture(subject: Kind | "castle" | "mine", team = OURS): HTMLCanvasElement {
  const pen: Pen = blankCanvas(150, 150);
  if (subject === "mine") placed(pen, 72, 122, 3, () => mine(pen));
  else if (subject === "castle") placed(pen, 100, 142, 0.85, () => castle(pen, team, 0));
  else placed(pen, 66, 144, subject === "ogre" || subject === "rider" ? 2.1 : 2.4, () => SOLDIERS[subject](pen, team, REST));
  return pen.canvas;
}

function tag(name: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

class Card {
  readonly button: HTMLElement;
  private readonly price = tag("b", "");
  private affordable = false;

  constructor(readonly name: Kind | "mine", key: number, hint: (Node | string)[], give: (order: Order) => void) {
    const cost = tag("span", "cost", tag("i", "coin"), this.price);
    const parts = [tag("kbd", "", `${key}`), picture(name), tag("span", "name", name), cost, tag("span", "hint", ...hint)];
    this.button = tag("button", "card", ...parts);
    this.button.id = name;
    this.button.onclick = () => {
      const nudge = this.affordable ? ["translateY(5px)", "none"] : ["translateX(-4px)", "translateX(4px)", "none"];
      this.button.animate({ transform: nudge }, 140);
      if (this.affordable) give(name === "mine" ? ["mine"] : ["spawn", name]);
    };
  }

  show(gold: number, cost: number | null): void {
    this.affordable = cost !== null && gold >= cost;
    write(this.price, `${cost ?? "max"}`);
    this.button.ariaDisabled = `${!this.affordable}`;
    this.button.style.setProperty("--saved", `${cost ? Math.min(100, 5 * Math.floor((20 * gold) / cost)) : 0}%`);
  }
}

export class Hud {
  private readonly cards: Card[];

  constructor(private readonly rules: Rules, give: (order: Order) => void) {
    this.cards = (Object.keys(rules.kinds) as Kind[]).map((kind, n) => {
      const { prey } = rules.kinds[kind];
      const icon = Object.assign(picture(prey, THEIRS), { role: "img", ariaLabel: prey, title: prey });
      return new Card(kind, n + 1, ["beats", icon], give);
    });
    this.cards.push(new Card("mine", this.cards.length + 1, [`+${rules.mineIncome} gold/s`], give));
    element("cards").replaceChildren(...this.cards.map((card) => card.button));
    addEventListener("keydown", ({ code, ctrlKey, metaKey, altKey }) => {
      const digit = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1];
      if (!ctrlKey && !metaKey && !altKey) this.cards[Number(digit) - 1]?.button.click();
    });
  }

  show(frame: Frame, side: number): void {
    const [hp, gold, income, , mineCost] = castleOf(frame, side);
    this.showCastle("our", hp);
    this.showCastle("their", castleOf(frame, 1 - side)[0]);
    write(element("gold"), `${gold}`);
    write(element("income"), `+${income}/s`);
    for (const card of this.cards) card.show(gold, card.name === "mine" ? mineCost : this.rules.kinds[card.name].cost);
    this.showClock(frame.tick);
  }

  private showCastle(whose: string, hp: number): void {
    write(element(`${whose}-hp`), `${hp}`);
    element(`${whose}-bar`).style.setProperty("--health", `${(100 * hp) / this.rules.castleHp}%`);
  }

  private showClock(tick: number): void {
    const { rushTick, crumbleTick } = this.rules;
    const [phase, dueTick] = tick < rushTick ? ["to double gold", rushTick] : ["to sudden death", crumbleTick];
    const seconds = Math.max(0, Math.ceil((dueTick - tick) / TICKS_PER_SECOND));
    write(element("clock"), `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`);
    write(element("phase"), tick < crumbleTick ? phase : "castles crumble!");
  }
}
