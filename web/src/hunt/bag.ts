// What the page knows of the hero's bag.
import { signal } from "@preact/signals";

/** Goes up whenever the bag may have changed. */
export const bagVersion = signal(0);
export const unseenFinds = signal(0);

export const SORTS = {
  newest: "Newest",
  oldest: "Oldest",
  rarity: "Rarest",
  level: "Highest level",
  price: "Most valuable",
  name: "By name",
};
export const bagSort = signal<keyof typeof SORTS>("newest");

export const NO_FILTER = { text: "", slot: "", rarity: "", usable: false };
export const bagFilter = signal(NO_FILTER);

export const bagChanged = () => void bagVersion.value++;
export const noteFinds = (count: number) => void (unseenFinds.value += count);

export function forgetBag(): void {
  unseenFinds.value = 0;
  bagFilter.value = NO_FILTER;
}
