// Keeps the browser's history in step with the page: an entry for each screen, panel and dialog.
import { effect, type ReadonlySignal } from "@preact/signals";

/** A screen, and then the dialogs over it. An address joins them with `&`. */
export type Layers = string[];

const inAddress = (): Layers => location.hash.slice(1).split("&");
const addressOf = (layers: Layers) => `#${layers.join("&")}`;

/** `show` puts on the page what an address names, or else the nearest thing that it can. */
export function keepHistory(shown: ReadonlySignal<Layers>, show: (layers: Layers) => void): void {
  let isSteppingBack = false;

  function record(): void {
    if (isSteppingBack) return;
    const [recorded, layers] = [inAddress(), shown.value];
    const differs = recorded.findIndex((layer, n) => layer !== layers[n]);
    if (differs >= 0 && recorded.length > 1) return closeEntry(recorded);
    for (let n = differs < 0 ? recorded.length : 0; n < layers.length; n++)
      history.pushState({ isDialog: n > 0 }, "", addressOf(layers.slice(0, n + 1)));
  }

  /** Or Back would open again a dialog that has been closed. */
  function closeEntry([first]: Layers): void {
    isSteppingBack = Boolean(history.state?.isDialog);
    if (isSteppingBack) return history.back();
    history.replaceState(null, "", addressOf([first])); // A link led straight to the dialog.
    record();
  }

  function arrive(): void {
    const wanted = inAddress();
    show(wanted);
    if (!history.state?.isDialog) history.replaceState(null, "", addressOf([shown.value[0]]));
  }

  addEventListener("popstate", () => {
    if (!isSteppingBack) arrive();
    isSteppingBack = false;
    record();
  });
  arrive();
  effect(() => {
    void shown.value;
    queueMicrotask(record); // One step often sets several signals.
  });
}
