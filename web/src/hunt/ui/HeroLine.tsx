import { heroFace } from "../art/heroes";
import { byId, catalog } from "../catalog";
import type { Card } from "../gifts";
import { Picture } from "./parts";

export const calling = (card: Card) => `level ${card.level} ${byId(catalog.classes, card.class).name}`;

/** A hero's face, name and level, to go inside an `.entry`. */
export function HeroLine({ card, note }: { card: Card; note?: string }) {
  const heroClass = byId(catalog.classes, card.class);
  return (
    <div class="hero-line" style={{ "--tone": heroClass.colour }}>
      <Picture class="face" art={heroFace(heroClass)} width={36} />
      <bdi>{card.name}</bdi>
      <small>
        Lv {card.level} {heroClass.name}
        {note && <span> · {note}</span>}
      </small>
    </div>
  );
}
