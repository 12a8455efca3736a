// Receiving gifts.
import { useEffect, useRef, useState } from "preact/hooks";
import { present } from "../art/props";
import { bagChanged } from "../bag";
import { type Received, startGift } from "../gifts";
import { changeHero } from "../hero";
import { closeDialog, dialog, hero, tell } from "../state";
import { counted } from "../words";
import { Act } from "./Act";
import { Gold, Modal, moment, Picture, Problem } from "./parts";
import { useReading } from "./reading";

/** Stays on the stage until the player has looked. */
export function GiftArrival() {
  const unseen = hero.value?.unseenGifts ?? 0;
  const known = useRef(0);
  useEffect(() => {
    if (unseen > known.current) {
      tell(unseen === 1 ? "A gift has arrived." : `${unseen} gifts have arrived.`);
      bagChanged();
    }
    known.current = unseen;
  }, [unseen]);
  if (!unseen) return null;
  return (
    <Act class="arrival primary" run={() => (dialog.value = "gifts")}>
      <Picture art={present} width={26} /> {counted(unseen, "new gift")}
    </Act>
  );
}

export function Gifts() {
  const mine = hero.value;
  const { reply, error, retry } = useReading<{ gifts: Received[] }>(
    mine && `heroes/${mine.id}/gifts`,
    mine?.unseenGifts,
  );
  // They are marked as seen at once, but stay new for as long as the dialog is open.
  const fresh = useRef(new Set<number>()).current;
  for (const { number, seen } of reply?.gifts ?? []) if (!seen) fresh.add(number);
  useEffect(() => {
    const newest = reply?.gifts[0];
    // If this is lost, the gifts only stay new.
    if (newest && !newest.seen) changeHero("gifts/seen", { upTo: newest.number }).catch(() => {});
  }, [reply]);
  if (!mine) return null;
  return (
    <Modal title="Gifts" onClose={closeDialog}>
      <div class="stack">
        <Act class="primary" run={() => startGift()}>
          Send a gift
        </Act>
        <h3>Received</h3>
        <Problem error={error} retry={retry} />
        {reply?.gifts.length === 0 && <p class="hint">None yet.</p>}
        <ul class="received" aria-label="Received" tabIndex={0}>
          {reply?.gifts.map((gift) => (
            <Gift key={gift.number} gift={gift} isNew={fresh.has(gift.number)} />
          ))}
        </ul>
        <OwnCode code={mine.id} />
      </div>
    </Modal>
  );
}

function Gift({ gift, isNew }: { gift: Received; isNew: boolean }) {
  const { from, atMs, gold, items, itemNames } = gift;
  const unnamed = items - itemNames.length;
  return (
    <li class="entry">
      <Picture art={present} width={32} />
      <div>
        <span>
          From {from ? <bdi>{from.name}</bdi> : "a hero who is gone"} {isNew && <b class="count">New</b>}
        </span>
        {gold > 0 && <Gold amount={gold} exact />}
        {items > 0 && (
          <span>
            {itemNames.join(", ")}
            {unnamed > 0 && ` and ${unnamed} more`}
          </span>
        )}
        <small>{moment(atMs)}</small>
      </div>
    </li>
  );
}

function OwnCode({ code }: { code: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <>
      <div class="with-button">
        <label class="field">
          Your gift code
          <input readOnly value={code} onFocus={({ currentTarget }) => currentTarget.select()} />
        </label>
        {isSecureContext && (
          <Act run={() => navigator.clipboard.writeText(code).then(() => setCopied(true))}>
            {copied ? "Copied" : "Copy"}
          </Act>
        )}
      </div>
      <small>A friend who has it can send gifts to this hero, and do nothing else.</small>
    </>
  );
}
