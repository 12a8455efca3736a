import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { type Art, bake } from "../art/pen";
import { coin } from "../art/props";
import { figure } from "../words";
import { modals, Notices } from "./Notices";

const baked = new Map<string, string>();

/** Only scenery is this wide. It fills its box, and would take several times as long as a PNG. */
const SCENERY_WIDTH = 200;

function imageUrl(art: Art, width: number): string {
  const scale = width / art.box[2];
  if (width > SCENERY_WIDTH) return bake(art, scale * 1.5).toDataURL("image/jpeg");
  return bake(art, scale * 2).toDataURL();
}

/** A drawing as a decorative image, `width` CSS pixels across. */
export function Picture({
  art,
  width,
  class: className,
}: {
  art: Art;
  width: number;
  class?: string;
}) {
  const [scale, key] = [width / art.box[2], `${art.key}@${width}`];
  if (!baked.has(key)) baked.set(key, imageUrl(art, width));
  return (
    <img
      class={className}
      src={baked.get(key)}
      width={width}
      height={Math.round(art.box[3] * scale)}
      alt=""
    />
  );
}

export const inFull = (amount: number) => amount.toLocaleString("en");

/** A time of day, with its date unless that is today. */
export function moment(ms: number): string {
  const [then, now] = [new Date(ms), new Date()];
  const dateStyle = then.toDateString() === now.toDateString() ? undefined : "medium";
  return then.toLocaleString("en", { dateStyle, timeStyle: "medium" });
}

/** A large amount is rounded, unless it is one that the player agrees to. */
export function Gold({ amount, exact }: { amount: number; exact?: boolean }) {
  return (
    <span class="gold">
      <Picture art={coin} width={18} />
      {exact ? inFull(amount) : figure(amount)}
      <span class="unseen"> gold</span>
    </span>
  );
}

/** Why something failed, if it did, with a way to try again if there is one. */
export function Problem({ error, retry }: { error?: string; retry?(): void }) {
  if (!error) return null;
  return (
    <p class="error" role="alert">
      {error}{" "}
      {retry && (
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      )}
    </p>
  );
}

/** `onTurn` is given -1 or 1. A button at an end keeps the focus, so it is not truly disabled. */
export function Pager({ name, first, shown, total, hasNext, onTurn }: PagerProps) {
  if (!first && !hasNext) return null;
  const turn = (step: -1 | 1, label: string, sign: string, can: boolean) => (
    <button data-repeats aria-label={label} aria-disabled={!can} onClick={() => can && onTurn(step)}>
      {sign}
    </button>
  );
  return (
    <nav class="pager" aria-label={name}>
      {turn(-1, "Previous page", "‹", first > 0)}
      <span aria-live="polite">
        {inFull(first + 1)}–{inFull(first + shown)} of {inFull(total)}
      </span>
      {turn(1, "Next page", "›", hasNext)}
    </nav>
  );
}

interface PagerProps {
  name: string;
  /** How many come before this page. */
  first: number;
  shown: number;
  total: number;
  hasNext: boolean;
  onTurn(step: -1 | 1): void;
}

interface BarProps {
  kind: "health" | "foe" | "stamina" | "xp";
  name: string;
  value: number;
  most: number;
  barrier?: number;
  children?: ComponentChildren;
}

export function Bar({ kind, name, value, most, barrier = 0, children }: BarProps) {
  const share = (amount: number) => ({
    transform: `scaleX(${Math.min(1, Math.max(0, amount / most))})`,
  });
  return (
    <div
      class={`bar ${kind}`}
      role="meter"
      aria-label={name}
      aria-valuenow={value}
      aria-valuemin={0}
      aria-valuemax={most}
    >
      <i style={share(value)} />
      {barrier > 0 && <i class="barrier" style={share(barrier)} />}
      {children && <span>{children}</span>}
    </div>
  );
}

/** The browser's own modal dialog, which holds the focus and closes on Escape. */
export function Modal({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // At once: a frame later, an Escape or a click might have gone to the page beneath.
  useLayoutEffect(() => {
    element.current!.showModal();
    modals.value = [...modals.value, titleId];
    return () => void (modals.value = modals.value.filter((id) => id !== titleId));
  }, []);
  return (
    <dialog ref={element} class="card" aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <button class="close quiet" aria-label="Close" onClick={() => element.current!.close()}>
        ×
      </button>
      <Notices modal={titleId} />
    </dialog>
  );
}

/** An `onSubmit` handler that is given the form's fields. */
export const submitting = (handle: (fields: Record<string, string>) => void) => (event: Event) => {
  event.preventDefault();
  handle(
    Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<
      string,
      string
    >,
  );
};
