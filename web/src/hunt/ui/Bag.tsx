import { useEffect, useState } from "preact/hooks";
import { get, type Item, type ItemPage } from "../api";
import { gear } from "../art/props";
import { bagVersion, unseenFinds } from "../bag";
import { byId, catalog } from "../catalog";
import { attempt, complain, hero, serverFeed } from "../state";
import { counted, statName, statValue } from "../words";
import { ItemCard, ItemIcon, sell, toneOf } from "./Items";
import { Picture } from "./parts";

const PAGE_SIZE = 21;

/** `cursors` leads to the page on show: it is empty for the first, and one longer for each next. */
function usePage(heroId: string) {
  const [cursors, setCursors] = useState<string[]>([]);
  const [page, setPage] = useState<ItemPage | null>(null);
  const offline = Boolean(serverFeed.value?.trouble.value);
  useEffect(() => {
    let wanted = !offline;
    const query = new URLSearchParams({
      limit: String(PAGE_SIZE),
      ...(cursors.length ? { cursor: cursors.at(-1) } : {}),
    });
    const show = (fresh: ItemPage) => {
      if (!wanted) return;
      unseenFinds.value = 0;
      if (fresh.items.length || !cursors.length) setPage(fresh);
      else setCursors(cursors.slice(0, -1));
    };
    if (wanted) get<ItemPage>(`heroes/${heroId}/items?${query}`).then(show, complain);
    return () => void (wanted = false);
  }, [heroId, cursors, offline, bagVersion.value]);
  return { page, cursors, setCursors };
}

export function Bag() {
  const { id, gear: worn, stats } = hero.value!;
  const { page, cursors, setCursors } = usePage(id);
  const [chosen, choose] = useState<Item | null>(null);
  const isWorn = (item: Item) => worn.some((other) => other.id === item.id);
  const shown = chosen && [...worn, ...(page?.items ?? [])].find((item) => item.id === chosen.id);
  const tile = (item: Item, mark?: string) => (
    <button
      key={item.id}
      class="tile"
      style={toneOf(item)}
      title={item.name}
      aria-pressed={item.id === shown?.id}
      aria-label={`${item.name}, ${byId(catalog.rarities, item.rarity).name}${mark ? `, ${mark}` : ""}`}
      onClick={() => choose(item.id === shown?.id ? null : item)}
    >
      <ItemIcon item={item} />
      {mark && <small>{mark}</small>}
    </button>
  );
  const commonest = catalog.rarities[0];
  const junk = page?.items.filter((item) => item.rarity === commonest.id && !isWorn(item)) ?? [];
  return (
    <div class="stack">
      <h3>Worn</h3>
      <div class="tiles" role="group" aria-label="Worn">
        {catalog.slots.map((slot) => {
          const item = worn.find((other) => other.slot === slot.id);
          return item ? (
            tile(item)
          ) : (
            <span key={slot.id} class="tile empty" title={`No ${slot.name.toLowerCase()}`}>
              <Picture art={gear(slot.id, "#8a80a8")} width={36} />
            </span>
          );
        })}
      </div>
      <h3>
        Bag <small>{page && `${page.count} / ${page.capacity}`}</small>
      </h3>
      {page?.count === 0 && <p class="hint">Nothing yet. Monsters drop gear, and it lands here.</p>}
      {page && page.overflow > 0 && (
        <p class="hint">Your bag is overflowing. Nothing is lost, but it is time to sell.</p>
      )}
      <div class="tiles" role="group" aria-label="Bag">
        {page?.items.map((item) => tile(item, isWorn(item) ? "worn" : undefined))}
      </div>
      {shown ? (
        <ItemCard item={shown} />
      ) : (
        Boolean(page?.count) && <p class="hint">Choose an item to compare, wear or sell it.</p>
      )}
      {page && (page.cursor || cursors.length > 0) && (
        <nav class="row spread" aria-label="Bag pages">
          <button disabled={!cursors.length} onClick={() => setCursors(cursors.slice(0, -1))}>
            ‹ Newer
          </button>
          <span>Page {cursors.length + 1}</span>
          <button disabled={!page.cursor} onClick={() => setCursors([...cursors, page.cursor!])}>
            Older ›
          </button>
        </nav>
      )}
      {junk.length > 1 && (
        <button onClick={() => attempt(() => sell(junk))}>
          Sell {counted(junk.length, `spare ${commonest.name.toLowerCase()} item`)} on this page
        </button>
      )}
      <h3>Stats</h3>
      <dl class="stats">
        {Object.entries(stats)
          .filter(([stat, value]) => value && stat !== "level")
          .map(([stat, value]) => (
            <div key={stat}>
              <dt>{statName(stat)}</dt>
              <dd>{statValue(stat, value)}</dd>
            </div>
          ))}
      </dl>
    </div>
  );
}
