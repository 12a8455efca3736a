// The routes of docs/games/hunt-api.md.
import { relica } from "../relica";
import { type Catalog, catalog, type Stats } from "./catalog";

export interface Item {
  id: string;
  name: string;
  slot: string | null;
  band: string;
  rarity: string;
  class: string;
  level: number;
  price: number;
  stats: Stats;
  equipped: boolean;
}

export interface Hero {
  id: string;
  name: string;
  class: string;
  level: number;
  xp: number;
  gold: number;
  status: "town" | "hunting" | "resting" | "camped";
  roomId: string | null;
  private: boolean | null;
  zone: string | null;
  zones: string[];
  stats: Stats;
  talents: Record<string, number>;
  talentPoints: number;
  gear: Item[];
  potions: Record<string, number> | null;
  unseenGifts: number;
}

export interface ItemPage {
  items: Item[];
  cursor: string | null;
  count: number;
  matching: number;
  capacity: number;
  overflow: number;
}

export interface Away {
  awayMs: number;
  gold: number;
  xp: number;
  levels: number;
  deaths: number;
  items: number;
  best: Item[];
}

export const get = <Reply>(path: string) => relica.get<Reply>(`/api/${path}`);

export const post = <Reply>(path: string, body?: object) => relica.post<Reply>(`/api/${path}`, body);

export async function loadCatalog(): Promise<void> {
  Object.assign(catalog, await get<Catalog>("catalog"));
}
