/** The server's `/operator/api/`, and the session that opens it. */

import { serverUrl } from "../engine/server";
import { parseJson } from "../json";

const TOKEN_KEY = "relica-operator-token";
const NAME_KEY = "relica-operator-name";
const PATIENCE_MS = 15_000;

export type Query = Record<string, string | number>;

export interface Page<Room> {
  rooms: Room[];
  next: Query | null;
  total?: number;
  listed?: number;
  /** The processes that gave no answer. */
  silent?: string[];
}

export interface OpenRoom {
  id: string;
  type: string;
  durable: boolean;
  stage: string;
  clients: number;
  maxClients: number | null;
  locked: boolean;
  private: boolean;
  createdMs: number;
  nowMs: number;
  processId?: string;
}

export interface Fault {
  id: string;
  cause: string;
  error: string;
  tick: number;
  replay: string;
  pausedMs: number;
  end: string | null;
}

export interface Occupant {
  id: string;
  account: string;
  name: string | null;
  email: string | null;
}

/** As of its last commit. `nowMs` is the server's clock. */
export interface SavedRoom {
  id: string;
  type: string;
  options: string;
  status: string;
  owner: string;
  tick: number;
  tickTimeMs: number;
  dueMs: number | null;
  nowMs: number;
  players: number;
  clients: number;
  fault: Fault | null;
}

export const session = {
  /** Whether it was the server that ended the last one. */
  hasLapsed: false,
  get token(): string | null {
    return sessionStorage.getItem(TOKEN_KEY);
  },
  get name(): string {
    return localStorage.getItem(NAME_KEY) ?? "";
  },
  async start(name: string, password: string): Promise<void> {
    const login = { name, password };
    const { token } = await send<{ token: string }>("POST", "operator/api/login", login);
    sessionStorage.setItem(TOKEN_KEY, token);
    localStorage.setItem(NAME_KEY, name);
    session.hasLapsed = false;
  },
  /** The tab forgets its token even if the server cannot be told to end it. */
  end(): void {
    if (!session.hasLapsed) send("POST", "operator/api/logout", {}, session.token).catch(() => {});
    sessionStorage.removeItem(TOKEN_KEY);
    dispatchEvent(new Event("hashchange"));
  },
};

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly reason = "",
  ) {
    super(message);
  }
}

export class TooSlow extends Error {}

export async function send<Reply>(
  method: string,
  path: string,
  body?: unknown,
  token?: string | null,
): Promise<Reply> {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const keepalive = path.endsWith("/logout");
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const request = { method, headers, signal, keepalive, body: JSON.stringify(body) };
  const silence = (): never => {
    throw new (signal.aborted ? TooSlow : Error)("the server does not answer");
  };
  const response = await fetch(serverUrl(`./${path}`), request).catch(silence);
  if (response.ok) return parseJson(await response.text().catch(silence));
  const { error, reason } = await response.json().catch(() => ({}));
  const fromProxy = `the server cannot be reached (its proxy answered ${response.status})`;
  throw new Refusal(response.status, error ?? fromProxy, reason);
}

async function signedIn<Reply>(method: string, path: string, body?: object): Promise<Reply> {
  const { token } = session;
  try {
    return await send(method, `operator/api/${path}`, body, token);
  } catch (error) {
    if (error instanceof Refusal && error.status === 401 && token && token === session.token) {
      session.hasLapsed = true;
      session.end();
    }
    throw error;
  }
}

export function read<Reply>(path: string, query: Query = {}): Promise<Reply> {
  return signedIn("GET", `${path}?${new URLSearchParams(query as Record<string, string>)}`);
}

export function ask<Reply>(path: string, body: object): Promise<Reply> {
  return signedIn("POST", path, body);
}
