/** The server's `/operator/api/`, and the session that opens it. */

import { serverUrl } from "../engine/server";
import { parseJson } from "../json";

const TOKEN_KEY = "relica-operator-token";

export type Query = Record<string, string | number>;

export interface Page<Room> {
  rooms: Room[];
  next: Query | null;
  total?: number;
  listed?: number;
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
  processId?: string;
}

export interface Fault {
  id: string;
  cause: string;
  error: string;
  tick: number;
  replay: string;
  resume: string | null;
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
  get token(): string | null {
    return sessionStorage.getItem(TOKEN_KEY);
  },
  async start(password: string): Promise<void> {
    const { token } = await send<{ token: string }>("POST", "operator/api/login", { password });
    sessionStorage.setItem(TOKEN_KEY, token);
  },
  end(): void {
    sessionStorage.removeItem(TOKEN_KEY);
    dispatchEvent(new Event("hashchange"));
  },
};

class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function send<Reply>(
  method: string,
  path: string,
  body?: unknown,
  token?: string | null,
): Promise<Reply> {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const request = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(serverUrl(`./${path}`), request).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return parseJson(await response.text());
  const reply = await response.json().catch(() => ({}));
  throw new Refusal(response.status, reply.error ?? `the server answered ${response.status}`);
}

export async function read<Reply>(path: string, query: Query = {}): Promise<Reply> {
  const search = new URLSearchParams(query as Record<string, string>);
  try {
    return await send("GET", `operator/api/${path}?${search}`, undefined, session.token);
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) session.end();
    throw error;
  }
}
