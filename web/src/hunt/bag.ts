// What the page knows of the hero's bag.
import { signal } from "@preact/signals";

/** Goes up whenever the bag may have changed. */
export const bagVersion = signal(0);
export const unseenFinds = signal(0);

export const bagChanged = () => void bagVersion.value++;
export const noteFinds = (count: number) => void (unseenFinds.value += count);
export const forgetBag = () => void (unseenFinds.value = 0);
