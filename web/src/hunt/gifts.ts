// Gifts between heroes, and the one that the player is putting together.
import { signal } from "@preact/signals";
import type { Hero, Item } from "./api";
import { dialog } from "./state";

/** What anyone may know of a hero. */
export type Card = Pick<Hero, "id" | "name" | "class" | "level">;

export interface Received {
  number: number;
  /** Null once that hero is deleted. */
  from: Pick<Hero, "id" | "name"> | null;
  atMs: number;
  gold: number;
  items: number;
  /** Of the first few. */
  itemNames: string[];
  seen: boolean;
}

interface Draft {
  to?: Card;
  items?: Item[];
}

export const draft = signal<Draft>({});

export function startGift(begun: Draft = {}): void {
  draft.value = begun;
  dialog.value = "give";
}
