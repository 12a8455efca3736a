import { flask } from "../art/props";
import { catalog, type Potion, TICK_MS } from "../catalog";
import { changeHero } from "../hero";
import { hero, myRow } from "../state";
import { duration, statsText } from "../words";
import { readPairs } from "../world";
import { Act } from "./Act";
import { Gold, Picture } from "./parts";

export function potionText({ heal, stats, lasts_ticks }: Potion): string {
  const lasting = statsText(stats) && `${statsText(stats)} for ${duration(lasts_ticks * TICK_MS)}`;
  return [heal && `Heals ${heal / 10}%`, lasting].filter(Boolean).join(", then ");
}

export function Shop() {
  const belt = myRow.value && readPairs(myRow.value.belt);
  const held = ({ id, index }: Potion) => (belt ? belt.get(index) : hero.value!.potions?.[id]) ?? 0;
  return (
    <ul class="shop stack">
      {catalog.potions.map((potion) => (
        <li key={potion.id} class="entry">
          <Picture art={flask(potion.colour)} width={44} />
          <div>
            <b>
              {potion.name} {held(potion) > 0 && <span class="count">×{held(potion)}</span>}
            </b>
            <small>{potionText(potion)}</small>
          </div>
          <Act
            aria-label={`Buy ${potion.name} for ${potion.price} gold`}
            run={() => changeHero("potions", { potion: potion.id })}
          >
            Buy <Gold amount={potion.price} />
          </Act>
        </li>
      ))}
    </ul>
  );
}
