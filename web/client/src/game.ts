import type { AnyRows } from "./frames.js";

export type GameEvent = [kind: string, tick: number, seq: number, ...values: unknown[]];

/** The types of one kind of room. Declare an interface with any of these members. */
export interface Game {
  /** The simulation's commands: each name's payload, or `undefined` for none. */
  commands?: object;
  /** Likewise, the messages that the room's own handlers take. */
  messages?: object;
  /** What a request or a command resolves to, by name. */
  replies?: object;
  /** The messages that the room's own code sends. */
  incoming?: object;
  /** A union of the simulation's events. */
  events?: GameEvent;
  /** The simulation's view: each id's tuple. */
  rows?: object;
}

type Member<G, Name extends keyof Game, Otherwise> = G extends Record<Name, infer Declared> ? Declared : Otherwise;

export type CommandsOf<G> = Member<G, "commands", Record<string, unknown>>;
export type OutgoingOf<G> = G extends { commands: object } | { messages: object }
  ? Member<G, "commands", unknown> & Member<G, "messages", unknown>
  : Record<string, unknown>;
export type ReplyOf<G, Name extends string> = Member<G, "replies", unknown> extends Record<Name, infer Reply> ? Reply : any;
export type IncomingOf<G> = Member<G, "incoming", Record<string, any>>;
export type EventOf<G> = Member<G, "events", GameEvent> & GameEvent;
export type RowsOf<G> = Member<G, "rows", AnyRows>;

/** The arguments after a command's name. */
export type Payload<Type> = undefined extends Type ? [payload?: Type] : [payload: Type];
