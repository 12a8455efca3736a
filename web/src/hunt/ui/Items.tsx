import type { Item } from "../api";
import { gear } from "../art/props";
import { byId, catalog } from "../catalog";
import { changeHero } from "../hunting";
import { attempt, hero, tell } from "../state";
import { figure, statChange, statName } from "../words";
import { Gold, Picture } from "./parts";

export const toneOf = (item: Item) => ({ "--tone": byId(catalog.rarities, item.rarity).colour });

export function ItemIcon({ item }: { item: Item }) {
  return <Picture art={gear(item.slot ?? "", byId(catalog.bands, item.band).colour)} width={36} />;
}

export async function sell(items: Item[]): Promise<void> {
  await changeHero("sell", { itemIds: items.map(({ id }) => id) });
  const total = items.reduce((sum, { price }) => sum + price, 0);
  tell(
    `Sold ${items.length === 1 ? items[0].name : `${items.length} items`} for ${figure(total)} gold.`,
  );
}

/** An item's figures beside those of what is worn in its slot. Both sets are the server's. */
export function ItemCard({ item }: { item: Item }) {
  const { gear: worn, level, class: heroClass } = hero.value!;
  const rival = worn.find(({ slot }) => slot === item.slot);
  const isWorn = rival?.id === item.id;
  const stats = [...new Set([...Object.keys(item.stats), ...Object.keys(rival?.stats ?? {})])];
  const wear = () => attempt(() => changeHero(isWorn ? "unequip" : "equip", { itemId: item.id }));
  return (
    <section class="item-card" style={toneOf(item)} aria-label="Chosen item">
      <h3>{item.name}</h3>
      <p>
        {byId(catalog.rarities, item.rarity).name}{" "}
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
          <button
            class={isWorn ? "" : "primary"}
            disabled={!isWorn && item.level > level}
            onClick={wear}
          >
            {isWorn ? "Take off" : item.level > level ? `Needs level ${item.level}` : "Equip"}
          </button>
        )}
        {!isWorn && (
          <button onClick={() => attempt(() => sell([item]))}>
            Sell for <Gold amount={item.price} />
          </button>
        )}
      </div>
    </section>
  );
}
