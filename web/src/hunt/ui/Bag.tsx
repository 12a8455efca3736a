import { Fragment } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Item, ItemPage } from "../api";
import { gear, present } from "../art/props";
import { bagFilter, bagSort, bagVersion, NO_FILTER, SORTS, unseenFinds } from "../bag";
import { byId, catalog } from "../catalog";
import { dialog, hero, serverFeed } from "../state";
import { statName, statValue } from "../words";
import { Act } from "./Act";
import { ItemCard, ItemIcon, toneOf } from "./Items";
import { inFull, Pager, Picture, Problem } from "./parts";
import { query, useReading, useTyped } from "./reading";

/** Whole rows of six or of seven. */
const PAGE_SIZE = 42;

/** While `isHeld`, new finds wait, since they would move the open card from under the pointer. */
function usePage(isHeld: boolean) {
  const { text, ...choices } = bagFilter.value;
  const wanted = query({ ...choices, text: useTyped(text), sort: bagSort.value, limit: PAGE_SIZE });
  // The cursors lead to the page on show: none for the first, and one more for each next.
  const [trail, setTrail] = useState({ wanted, cursors: [] as string[] });
  if (trail.wanted !== wanted) setTrail({ wanted, cursors: [] });
  const cursors = trail.wanted === wanted ? trail.cursors : [];
  const version = useRef("");
  // Finds made while the connection was lost bring no event.
  const trouble = serverFeed.value?.trouble.value;
  if (!isHeld || !unseenFinds.value) version.current = `${bagVersion.value} ${trouble}`;
  const path = `heroes/${hero.value!.id}/items?${wanted}&${query({ cursor: cursors.at(-1) })}`;
  const { reply: page, ...reading } = useReading<ItemPage>(path, version.current);
  const turn = (step: number) =>
    reading.isStale ||
    setTrail({ wanted, cursors: step > 0 ? [...cursors, page!.cursor!] : cursors.slice(0, -1) });
  useEffect(() => {
    if (!page) return;
    unseenFinds.value = 0;
    if (!page.items.length && cursors.length) turn(-1);
  }, [page]);
  return { ...reading, page, turn, first: cursors.length * PAGE_SIZE };
}

export function Bag() {
  const { gear: worn, level } = hero.value!;
  const [chosen, choose] = useState<string | null>(null);
  const { page, first, turn, isStale, error, retry } = usePage(chosen !== null);
  const grid = useRef<HTMLDivElement>(null);
  const onSold = () => {
    choose(null);
    grid.current?.focus({ preventScroll: true });
  };
  const places = [...worn.map(({ id }) => `worn/${id}`), ...(page?.items ?? []).map(({ id }) => id)];
  if (chosen && !places.includes(chosen)) choose(null);

  /** A worn item has two tiles, so `place` says which is chosen. */
  const tile = (item: Item, place: string, mark: string) => (
    <Fragment key={place}>
      <Act
        class="tile"
        style={toneOf(item)}
        data-locked={item.level > level}
        aria-expanded={place === chosen}
        aria-label={`${item.name}, ${byId(catalog.rarities, item.rarity).name}, ${mark}`}
        run={() => choose(place === chosen ? null : place)}
      >
        <ItemIcon item={item} />
        <small>{mark}</small>
      </Act>
      {place === chosen && <ItemCard item={item} onSold={onSold} />}
    </Fragment>
  );
  const markOf = (item: Item) => {
    if (worn.some(({ id }) => id === item.id)) return "worn";
    if (bagSort.value !== "price") return `Lv ${item.level}`;
    return `${item.price.toLocaleString("en", { notation: "compact" })} g`;
  };
  return (
    <div class="stack">
      <div class="row spread">
        <h3>Worn</h3>
        <Act class="small" run={() => (dialog.value = "gifts")}>
          <Picture art={present} width={22} /> Gifts
        </Act>
      </div>
      <div class="tiles" role="group" aria-label="Worn">
        {catalog.slots.map(({ id, name }) => {
          const item = worn.find(({ slot }) => slot === id);
          return item ? (
            tile(item, `worn/${item.id}`, name)
          ) : (
            <span key={id} class="tile empty" role="img" aria-label={`No ${name.toLowerCase()}`}>
              <Picture art={gear(id, "#8a80a8")} width={36} />
              <small>{name}</small>
            </span>
          );
        })}
      </div>
      <div class="row spread">
        <h3>
          Bag <small>{page && `${inFull(page.count)} / ${inFull(page.capacity)}`}</small>
        </h3>
        <Act class="small" disabled={!page?.matching} run={() => (dialog.value = "sale")}>
          Sell spare items…
        </Act>
      </div>
      {page && page.overflow > 0 && (
        <small>Your bag is overflowing. Nothing is lost, but it is time to sell.</small>
      )}
      {page?.count === 0 && <p class="hint">Nothing yet. Monsters drop gear, and it lands here.</p>}
      {Boolean(page?.count) && <Filters />}
      <Problem error={error} retry={retry} />
      {page && page.matching < page.count && (
        <p class="hint" role="status">
          {page.matching ? inFull(page.matching) : "None"} of {inFull(page.count)} match.
          <button class="link" onClick={() => (bagFilter.value = NO_FILTER)}>
            Show all
          </button>
        </p>
      )}
      {page && (
        <Pager
          name="Bag pages"
          first={first}
          shown={page.items.length}
          total={page.matching}
          hasNext={page.cursor !== null}
          onTurn={turn}
        />
      )}
      <div ref={grid} class="tiles" role="group" aria-label="Bag" aria-busy={isStale} tabIndex={-1}>
        {page?.items.map((item) => tile(item, item.id, markOf(item)))}
      </div>
      {Boolean(page?.matching) && <small>Choose an item to compare, wear, sell or give it.</small>}
      <Stats />
    </div>
  );
}

function Filters() {
  const filter = bagFilter.value;
  const change = (changed: Partial<typeof filter>) => (bagFilter.value = { ...filter, ...changed });
  const choice = (field: "slot" | "rarity", label: string, table: { id: string; name: string }[]) => (
    <select
      aria-label={label}
      value={filter[field]}
      onChange={({ currentTarget }) => change({ [field]: currentTarget.value })}
    >
      <option value="">Any {field}</option>
      {table.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
  return (
    <div class="filters" role="search" aria-label="Sort and filter the bag">
      <input
        type="search"
        aria-label="Search the bag"
        placeholder="Search"
        maxLength={60}
        value={filter.text}
        onInput={({ currentTarget }) => change({ text: currentTarget.value })}
      />
      <select
        aria-label="Sort"
        value={bagSort.value}
        onChange={({ currentTarget }) => (bagSort.value = currentTarget.value as keyof typeof SORTS)}
      >
        {Object.entries(SORTS).map(([id, name]) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
      {choice("slot", "Slot", catalog.slots)}
      {choice("rarity", "Rarity", catalog.rarities)}
      <label class="tick">
        <input
          type="checkbox"
          checked={filter.usable}
          onChange={() => change({ usable: !filter.usable })}
        />
        Only what my level can wear
      </label>
    </div>
  );
}

function Stats() {
  return (
    <>
      <h3>Stats</h3>
      <dl class="stats">
        {Object.entries(hero.value!.stats)
          .filter(([stat, value]) => value && stat !== "level")
          .map(([stat, value]) => (
            <div key={stat}>
              <dt>{statName(stat)}</dt>
              <dd>{statValue(stat, value)}</dd>
            </div>
          ))}
      </dl>
    </>
  );
}
