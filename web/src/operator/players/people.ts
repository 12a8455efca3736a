/** Accounts and players, as the server describes them. */

import { type Child, badge, h } from "../dom";
import { shorten } from "../format";

export interface Account {
  id: string;
  email: string | null;
  name: string | null;
  anonymous: boolean;
  email_confirmed: boolean;
  has_password: boolean;
  providers: string[];
  ban: string | null;
}

export interface Particulars {
  id: string;
  wallet: string;
  createdMs: number;
  name: string | null;
  isRanked: boolean;
}

/** Each is a name and its digits. */
export type Amounts = [string, string][];

export interface Player extends Particulars {
  isPaidUp: boolean;
  profile: string;
  balances: Amounts;
  rooms: Record<string, string>;
  items: number;
}

export const grouped = (digits: string): string => BigInt(digits).toLocaleString("en");

/** The id is always there, since a name is whatever its owner typed. */
export function called({ id, name }: Account | Particulars): string {
  return name ? `\u2068${shorten(name, 100)}\u2069 (${id})` : id;
}

export function standing(account: Account): Child[] {
  return [account.anonymous && badge("guest"), account.ban !== null && badge("banned")];
}

export const typed = (text: string | null): Child => text && h("bdi", {}, text);
