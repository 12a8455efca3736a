// Sending a gift: to whom, then what.
import { useEffect, useRef, useState } from "preact/hooks";
import { Failure } from "relica-client";
import { get, type Item, type ItemPage } from "../api";
import { type Card, draft } from "../gifts";
import { changeHero } from "../hero";
import { closeDialog, confirm, hero, serverFeed, tell } from "../state";
import { Act, useAction, useIsGone } from "./Act";
import { calling, HeroLine } from "./HeroLine";
import { toneOf } from "./Items";
import { inFull, Modal, Problem, submitting } from "./parts";
import { query, useReading, useTyped } from "./reading";

const ITEMS_OFFERED = 30;

export function Give() {
  useEffect(() => () => void (draft.value = {}), []);
  const { to } = draft.value;
  if (!hero.value) return null;
  return (
    <Modal title="Send a gift" onClose={closeDialog}>
      {to ? <Contents to={to} /> : <Receivers />}
    </Modal>
  );
}

const address = (to?: Card) => void (draft.value = { ...draft.value, to });

/** Each step takes the focus, since the button that led to it is gone, but not from one of its own fields. */
function useFocused<Element extends HTMLElement>() {
  const step = useRef<Element>(null);
  useEffect(() => {
    if (!step.current!.contains(document.activeElement)) step.current!.focus();
  }, []);
  return step;
}

function Receivers() {
  const myId = hero.value!.id;
  const own = useReading<Card[]>("heroes").reply ?? [];
  const party = serverFeed.value?.world.value?.heroes ?? [];
  const known = new Map<string, { card: Card; note: string }>();
  for (const card of party) known.set(card.id, { card, note: "in your party" });
  for (const card of own) known.set(card.id, { card, note: "yours" });
  known.delete(myId);
  const { run, pending, error } = useAction(async (fields: Record<string, string>) => {
    const code = fields.code.trim();
    const unknown = new Failure("not_found", "No hero has that code. Check it with your friend");
    if (code === myId) throw new Failure("invalid", "That is this hero's own code");
    if (!/^[\w-]+$/.test(code)) throw unknown;
    const card = await get<Card>(`cards/${code}`).catch((cause) => {
      throw Failure.of(cause).code === 404 ? unknown : cause;
    });
    address(card);
  });
  return (
    <form ref={useFocused()} class="stack step" tabIndex={-1} onSubmit={submitting(run)}>
      <h3>To whom?</h3>
      {[...known.values()].map(({ card, note }) => (
        <Act key={card.id} class="entry" run={() => address(card)}>
          <HeroLine card={card} note={note} />
        </Act>
      ))}
      <div class="with-button">
        <label class="field">
          A friend's gift code
          <input name="code" autocomplete="off" autocapitalize="none" maxLength={100} required />
        </label>
        <button aria-busy={pending}>Find</button>
      </div>
      <Problem error={error} />
      <small>Your friend finds the code under Gear, then Gifts. You can also pick a hero under Ranks.</small>
    </form>
  );
}

function Contents({ to }: { to: Card }) {
  const { items = [] } = draft.value;
  const lastSent = useRef("");
  const isGone = useIsGone();
  const { run, pending, error } = useAction(async (fields: Record<string, string>) => {
    const digits = fields.gold.replace(/[\s,]/g, "");
    if (!/^\d{0,15}$/.test(digits)) throw new Failure("invalid", "Write the gold as a whole number");
    const gold = Number(digits);
    const parts = [...(gold ? [`${inFull(gold)} gold`] : []), ...items.map(({ name }) => name)];
    if (!parts.length) throw new Failure("invalid", "Choose some gold or an item to give");
    // A gift whose reply was lost may have taken the gold already, and sending it again is safe.
    const sent = JSON.stringify([gold, items]);
    if (gold > hero.value!.gold && sent !== lastSent.current)
      throw new Failure("not_enough", `You have ${inFull(hero.value!.gold)} gold`);
    const gift = new Intl.ListFormat("en").format(parts);
    // The marks keep a right-to-left name from reordering the sentence.
    const name = `\u2068${to.name}\u2069`;
    const text = `${name}, a ${calling(to)}, will get ${gift}. You cannot take it back.`;
    if (!(await confirm({ title: "Send this gift?", text, yes: "Send it" }))) return;
    lastSent.current = sent;
    await changeHero("give", { to: to.id, gold, itemIds: items.map(({ id }) => id) });
    if (!isGone()) closeDialog();
    tell(`Your gift has reached ${name}.`);
  });
  return (
    <form ref={useFocused()} class="stack step" tabIndex={-1} onSubmit={submitting(run)}>
      <div class="entry">
        <HeroLine card={to} />
        <Act class="small" aria-label="Change the receiver" run={() => address()}>
          Change
        </Act>
      </div>
      <label class="field">
        Gold (you have {inFull(hero.value!.gold)})
        <input name="gold" inputMode="numeric" autocomplete="off" placeholder="0" />
      </label>
      <ItemPicker picked={items} onPick={(picked) => (draft.value = { to, items: picked })} />
      <div class="verdict">
        <Problem error={error} />
        <Act disabled={pending} run={closeDialog}>
          Cancel
        </Act>
        <button class="primary" aria-busy={pending}>
          Send{items.length > 0 && ` with ${items.length} ${items.length > 1 ? "items" : "item"}`}…
        </button>
      </div>
    </form>
  );
}

function ItemPicker({ picked, onPick }: { picked: Item[]; onPick(items: Item[]): void }) {
  const [text, setText] = useState("");
  const wanted = query({ spare: true, sort: "rarity", text: useTyped(text), limit: ITEMS_OFFERED });
  const { reply: page, error, retry } = useReading<ItemPage>(`heroes/${hero.value!.id}/items?${wanted}`);
  const has = (items: Item[], item: Item) => items.some(({ id }) => id === item.id);
  const offered = page?.items ?? [];
  const toggle = (item: Item) =>
    onPick(has(picked, item) ? picked.filter(({ id }) => id !== item.id) : [...picked, item]);
  if (page && !page.matching && !text && !picked.length) return null;
  return (
    <>
      <label class="field">
        Items
        <input
          type="search"
          placeholder="Search your spare items"
          maxLength={60}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={(key) => key.key === "Enter" && key.preventDefault()}
        />
      </label>
      <Problem error={error} retry={retry} />
      <div class="wares picker" role="group" aria-label="Items to give">
        {[...picked.filter((item) => !has(offered, item)), ...offered].map((item) => (
          <label key={item.id} class="tick" style={toneOf(item)}>
            <input type="checkbox" checked={has(picked, item)} onChange={() => toggle(item)} />
            <b>{item.name}</b>
            <small>Lv {item.level}</small>
          </label>
        ))}
        {page?.matching === 0 && <small>No spare item has that name.</small>}
        {page?.cursor && <small>Search to find the other {inFull(page.matching - offered.length)}.</small>}
      </div>
    </>
  );
}
