import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import { type Art, bake } from "../art/pen";
import { coin } from "../art/props";
import { figure } from "../words";

const baked = new Map<string, string>();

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
  if (!baked.has(key)) baked.set(key, bake(art, scale * (width > 200 ? 1.5 : 2)).toDataURL());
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

export function Gold({ amount }: { amount: number }) {
  return (
    <span class="gold">
      <Picture art={coin} width={18} />
      {figure(amount)}
      <span class="unseen"> gold</span>
    </span>
  );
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
  useEffect(() => element.current!.showModal(), []);
  return (
    <dialog ref={element} class="card" aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <button class="close quiet" aria-label="Close" onClick={() => element.current!.close()}>
        ×
      </button>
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
