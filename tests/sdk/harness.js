// What a scenario is given: `export async function name(t) { ... }`.
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_SECONDS = 20;
const JOINS = ["joinOrCreate", "create", "join", "joinById", "reconnect", "consumeSeatReservation"];

export async function patiently(promise, what, seconds = PATIENCE_SECONDS) {
  const late = new Error(`waited ${seconds} s for ${what}`);
  let timer;
  const deadline = new Promise((_, reject) => (timer = setTimeout(reject, seconds * 1000, late)));
  return Promise.race([promise, deadline]).finally(() => clearTimeout(timer));
}

/** JSON in which what JSON lacks is spelled out, so that Python sees every difference. */
export function printable(value) {
  if (value === undefined) return "<undefined>";
  if (typeof value === "bigint") return `<bigint ${value}>`;
  if (typeof value === "number" && !Number.isFinite(value)) return `<${value}>`;
  if (value instanceof Date) return `<date ${value.toJSON()}>`;
  if (value instanceof Uint8Array) return `<bytes ${Buffer.from(value).toString("hex")}>`;
  if (Array.isArray(value)) return value.map(printable);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, printable(item)]));
}

export class Harness {
  #rooms = [];

  static async open({ url, generation, data }, ask) {
    const harness = Object.assign(new Harness(), { url, generation, data, ask });
    harness.sdk = await import(`sdk-${generation}`);
    return harness;
  }

  /**
   * An SDK client that is signed out. Each room that it joins gains `inbox`, `errors`, `closes`,
   * `next(type)`, `closed()` and `cut()`.
   */
  async client(generation = this.generation) {
    const { Client } = await import(`sdk-${generation}`);
    const client = new Client(this.url);
    await client.auth.signOut(); // In Node, all clients share one stored token.
    for (const method of JOINS) {
      const join = client[method].bind(client);
      client[method] = async (...args) => this.#watch(await patiently(join(...args), method));
    }
    return client;
  }

  /** The first truthy value of `probe()`. */
  async until(probe, seconds = PATIENCE_SECONDS) {
    for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(3)) {
      const value = await probe();
      if (value) return value;
    }
    throw new Error(`waited ${seconds} s for ${probe}`);
  }

  /** The error of a call that must fail. */
  async failure(promise) {
    const unexpected = () => Promise.reject(new Error("the call succeeded"));
    return promise.then(unexpected, (error) => error);
  }

  async close() {
    for (const room of this.#rooms) {
      if (room.reconnection) room.reconnection.maxRetries = 0;
      if (room.connection.isOpen) await patiently(room.leave(), "leaving").catch(console.error);
    }
  }

  #watch(room) {
    if (this.#rooms.includes(room)) return room;
    this.#rooms.push(room);
    Object.assign(room, { inbox: [], errors: [], closes: [] });
    room.onMessage("*", (type, payload) => room.inbox.push([type, payload]));
    room.onError((code, message) => room.errors.push({ code, message }));
    room.onLeave((code) => room.closes.push(code));
    room.next = async (type) => {
      const position = () => room.inbox.findIndex(([found]) => found === type);
      await this.until(() => position() >= 0).catch(() => {
        const { inbox, errors, closes } = room;
        throw new Error(`no ${type}: ${JSON.stringify(printable({ inbox, errors, closes }))}`);
      });
      return room.inbox.splice(position(), 1)[0][1];
    };
    room.closed = async () => (await this.until(() => room.closes.length && room.closes))[0];
    room.cut = () => room.connection.transport.ws.terminate();
    if (room.reconnection) Object.assign(room.reconnection, { minUptime: 0, delay: 10, minDelay: 10 });
    return room;
  }
}
