/** JSON in which an integer past 2^53 is a `bigint`, as it is in a room's messages. */

// Browsers from before 2025 lack both of these. They round such an integer, or quote it.
type Reviver = (key: string, value: unknown, context?: { source?: string }) => unknown;
const { rawJSON = String } = JSON as { rawJSON?: (text: string) => unknown };

const revive: Reviver = (_, value, { source = "" } = {}) =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;

/** A reviver makes parsing several times slower, so text with no long number goes without. */
export const parseJson = (text: string) => JSON.parse(text, /\d{16}/.test(text) ? revive : undefined);

export const writeJson = (value: unknown): string | undefined =>
  JSON.stringify(value, (_, member) => (typeof member === "bigint" ? rawJSON(`${member}`) : member));
