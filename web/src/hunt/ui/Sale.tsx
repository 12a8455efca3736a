// Selling many items at once. What is sold is the list on show, whatever has dropped since.
import { useState } from "preact/hooks";
import { Failure } from "relica-client";
import { bagFilter } from "../bag";
import { catalog } from "../catalog";
import { closeDialog, hero } from "../state";
import { counted } from "../words";
import { Act, useAction, useIsGone } from "./Act";
import { priceOf, sell, toneOf, type Ware } from "./Items";
import { Gold, inFull, Modal, Problem } from "./parts";
import { query, useReading } from "./reading";

interface Quote {
  items: Ware[];
  /** How many match beyond what one sale holds. */
  more: number;
}

export function Sale() {
  const filter = query(bagFilter.value);
  const quote = useReading<Quote>(hero.value && `heroes/${hero.value.id}/sale?${filter}`);
  const [ticked, setTicked] = useState<string[] | null>(null);
  const lots = catalog.rarities
    .map(({ id, name }) => ({ id, name, items: quote.reply?.items.filter(({ rarity }) => rarity === id) ?? [] }))
    .filter(({ items }) => items.length);
  // Nothing better than the commonest rarity is sold unless the player has picked it.
  const chosen = ticked ?? [bagFilter.value.rarity || catalog.rarities[0].id];
  const wares = lots.filter(({ id }) => chosen.includes(id)).flatMap(({ items }) => items);
  const isGone = useIsGone();
  const { run, pending, error } = useAction(async () => {
    try {
      await sell(wares);
    } catch (cause) {
      if (!["not_found", "equipped"].includes(Failure.of(cause).reason)) throw cause;
      quote.retry();
      throw new Failure("changed", "Your bag has changed, so nothing was sold. Here is the new list");
    }
    if (!isGone()) closeDialog();
  });
  const toggle = (id: string) =>
    setTicked(chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id]);
  if (!hero.value) return null;
  return (
    <Modal title="Sell spare items" onClose={closeDialog}>
      <div class="stack">
        <p class="hint">
          {filter ? "These match the bag's filter. " : ""}What you wear is kept. A sale cannot be undone.
        </p>
        <Problem error={quote.error} retry={quote.retry} />
        {quote.isStale && !quote.error && <p role="status">Counting…</p>}
        {!quote.isStale && !lots.length && <p>There is nothing spare to sell.</p>}
        <fieldset class="lots" aria-label="What to sell" disabled={pending}>
          {lots.map(({ id, name, items }) => (
            <div key={id} class="lot" style={toneOf(items[0])}>
              <label class="tick">
                <input type="checkbox" checked={chosen.includes(id)} onChange={() => toggle(id)} />
                <b>{counted(items.length, `${name.toLowerCase()} item`)}</b>
                <Gold amount={priceOf(items)} exact />
              </label>
              {chosen.includes(id) && <Wares name={name} items={items} />}
            </div>
          ))}
        </fieldset>
        {Boolean(quote.reply?.more) && (
          <small>Another {inFull(quote.reply!.more)} will have to wait for the next sale.</small>
        )}
        <div class="verdict">
          <Problem error={error} />
          <Act disabled={pending} run={closeDialog}>
            Cancel
          </Act>
          <Act class="primary" disabled={quote.isStale || !wares.length} run={run}>
            Sell {inFull(wares.length)} for {inFull(priceOf(wares))} gold
          </Act>
        </div>
      </div>
    </Modal>
  );
}

/** Items of one name share a line. The dearest come first. */
function Wares({ name, items }: { name: string; items: Ware[] }) {
  const byName = new Map<string, Ware[]>();
  for (const item of [...items].reverse()) byName.set(item.name, [...(byName.get(item.name) ?? []), item]);
  return (
    <ul class="wares" aria-label={`${name} items to sell`} tabIndex={0}>
      {[...byName].map(([itemName, alike]) => (
        <li key={itemName}>
          <span>
            {itemName} {alike.length > 1 && <b>×{alike.length}</b>}
          </span>
          <span>{inFull(priceOf(alike))}</span>
        </li>
      ))}
    </ul>
  );
}
