/** What the playground keeps through a reload. Each tab has its own, and so can be another player. */

const PREFIX = "relica-playground.";

export function recall<Value>(name: string): Value | undefined {
  return JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null") ?? undefined;
}

export function remember(name: string, value: unknown): void {
  sessionStorage.setItem(PREFIX + name, JSON.stringify(value ?? null));
}

export function forgetAll(): void {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
