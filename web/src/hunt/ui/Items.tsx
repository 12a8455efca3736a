import { useEffect, useRef } from "preact/hooks";
import type { Item } from "../api";
import { gear } from "../art/props";
import { byId, catalog } from "../catalog";
import { startGift } from "../gifts";
import { changeHero } from "../hero";
import { hero, tell } from "../state";
import { statChange, statName } from "../words";
import { Act } from "./Act";
import { Gold, inFull, Picture } from "./parts";

export type Ware = Pick<Item, "id" | "name" | "rarity" | "price">;

export const toneOf = (item: Ware) => ({ "--tone": byId(catalog.rarities, item.rarity).colour });

export function ItemIcon({ item }: { item: Item }) {
  return <Picture art={gear(item.slot ?? "", byId(catalog.bands, item.band).colour)} width={36} />;
}

export const priceOf = (items: Ware[]) => items.reduce((sum, { price }) => sum + price, 0);

export async function sell(items: Ware[]): Promise<void> {
  await changeHero("sell", { itemIds: items.map(({ id }) => id) });
  const sold = items.length === 1 ? items[0].name : `${inFull(items.length)} items`;
  tell(`Sold ${sold} for ${inFull(priceOf(items))} gold.`);
}

/** An item's figures beside those of what is worn in its slot. Both sets are the server's. */
export function ItemCard({ item, onSold }: { item: Item; onSold(): void }) {
  const { gear: worn, level, class: heroClass } = hero.value!;
  const rival = worn.find(({ slot }) => slot === item.slot);
  const isWorn = rival?.id === item.id;
  const stats = [...new Set([...Object.keys(item.stats), ...Object.keys(rival?.stats ?? {})])];
  const card = useRef<HTMLElement>(null);
  useEffect(() => void card.current!.scrollIntoView({ block: "nearest" }), []);
  return (
    <section ref={card} class="item-card" style={toneOf(item)} aria-label="Chosen item">
      <h3>{item.name}</h3>
      <p>
        Level {item.level} {byId(catalog.rarities, item.rarity).name.toLowerCase()}{" "}
        {item.slot ? byId(catalog.slots, item.slot).name.toLowerCase() : "keepsake"}
        {item.class === heroClass
          ? ", stronger for your class"
          : `, made for a ${byId(catalog.classes, item.class).name}`}
      </p>
      <table>
        {!isWorn && <caption>Compared with {rival?.name ?? "an empty slot"}</caption>}
        <tbody>
          {stats.map((stat) => {
            const change = (item.stats[stat] ?? 0) - (rival?.stats[stat] ?? 0);
            return (
              <tr key={stat}>
                <th scope="row">{statName(stat)}</th>
                <td>{stat in item.stats ? statChange(stat, item.stats[stat]) : "–"}</td>
                {!isWorn && (
                  <td class={change < 0 ? "worse" : "better"}>
                    {change !== 0 && `${change < 0 ? "▼" : "▲"} ${statChange(stat, change)}`}
                  </td>
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
      <div class="row">
        {item.slot && (
          <Act
            class={isWorn ? "" : "primary"}
            disabled={!isWorn && item.level > level}
            run={() => changeHero(isWorn ? "unequip" : "equip", { itemId: item.id })}
          >
            {isWorn ? "Take off" : item.level > level ? `Needs level ${item.level}` : "Equip"}
          </Act>
        )}
        {!isWorn && (
          <>
            <Act run={() => sell([item]).then(onSold)}>
              Sell for <Gold amount={item.price} exact />
            </Act>
            <Act run={() => startGift({ items: [item] })}>Give</Act>
          </>
        )}
      </div>
    </section>
  );
}
