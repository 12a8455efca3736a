export type Stored = Record<string, string | undefined>;

/** Where the browser forbids storage, or there is no browser, a page still plays and only forgets. */
export function openStorage(name: "localStorage" | "sessionStorage"): Stored {
  try {
    return globalThis.window?.[name] ?? {};
  } catch {
    return {};
  }
}
