// The routes of docs/games/hunt-api.md, through the official SDK.
import { client } from "../identity";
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
  zone: string | null;
  zones: string[];
  stats: Stats;
  talents: Record<string, number>;
  talentPoints: number;
  gear: Item[];
  potions: Record<string, number> | null;
}

export interface ItemPage {
  items: Item[];
  cursor: string | null;
  count: number;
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

export async function get<Reply>(path: string): Promise<Reply> {
  return (await client.http.get(`/api/${path}`)).data as Reply;
}

/** `keepalive` lets a request outlive a closing tab. */
export async function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  return (await client.http.post(`/api/${path}`, { body, keepalive: true })).data as Reply;
}

export async function loadCatalog(): Promise<void> {
  Object.assign(catalog, await get<Catalog>("catalog"));
}
