const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 30;

/**
 * Makes a double-click, a double tap or a held Enter one click, all over the page. The second half is
 * dropped whatever has moved under the pointer meanwhile. A control that is meant to be clicked
 * quickly has the attribute `data-repeats`. Returns a function that stops.
 */
export function ignoreDoubleClicks(root: EventTarget = globalThis): () => void {
  const stopping = new AbortController();
  const options = { capture: true, signal: stopping.signal };
  const closest = ({ target }: Event, selector: string) => (target as Element).closest?.(selector);
  let isTouch = false;
  let first: { click: MouseEvent; repeater?: Element | null } | undefined;
  let isSameGesture = false;

  // Some phones count no taps, so there time and place tell.
  const isSecondTap = ({ timeStamp, clientX, clientY }: MouseEvent, earlier: MouseEvent) =>
    timeStamp - earlier.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(clientX - earlier.clientX, clientY - earlier.clientY) < DOUBLE_TAP_PX;

  function onPointerDown({ pointerType }: PointerEvent): void {
    [isTouch, isSameGesture] = [pointerType === "touch", false];
  }

  function onClick(click: MouseEvent): void {
    // A key or a script made it, or a label has passed it on to its field.
    if (!click.detail || isSameGesture) return;
    const repeater = closest(click, "[data-repeats]");
    const isRepeat = click.detail > 1 || (isTouch && first && isSecondTap(click, first.click));
    if (isRepeat && !(repeater && repeater === first?.repeater)) return drop(click);
    [first, isSameGesture] = [{ click, repeater }, true];
  }

  function onKeyDown(press: KeyboardEvent): void {
    if (press.repeat && press.key === "Enter" && !closest(press, "[data-repeats], textarea, [contenteditable]")) drop(press);
  }

  root.addEventListener("pointerdown", onPointerDown as EventListener, options);
  root.addEventListener("click", onClick as EventListener, options);
  root.addEventListener("keydown", onKeyDown as EventListener, options);
  return () => stopping.abort();
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** A click handler that ignores a double-click's second half, and clicks while it is still at work. */
export function oncePerClick<Click extends { detail?: number }>(
  action: (click: Click) => unknown,
): (click: Click) => Promise<void> {
  let isWorking = false;
  return async (click) => {
    if (isWorking || (click.detail ?? 0) > 1) return;
    isWorking = true;
    try {
      await action(click);
    } finally {
      isWorking = false;
    }
  };
}
