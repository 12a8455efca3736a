import { writeJson } from "../json";

const LINE_WIDTH = 88;
const LONGEST_TEXT = 200_000;

export function count(value: number): string {
  return value.toLocaleString("en");
}

export function counted(value: number, noun: string, plural = `${noun}s`): string {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

export function clockTime(timeMs: number): string {
  return new Date(timeMs).toLocaleTimeString("en-GB");
}

/** In the operator's own time zone, which it names, since the record and the log are in UTC. */
export function moment(timeMs: number): string {
  return new Date(timeMs).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
}

export function ago(timeMs: number, nowMs = Date.now()): string {
  return `${duration((nowMs - timeMs) / 1000)} ago`;
}

export function duration(seconds: number): string {
  const units = [
    ["d", 86_400],
    ["h", 3600],
    ["min", 60],
  ] as const;
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(Math.max(0, seconds) / size)} ${unit}`;
}

export const oneLine = (value: unknown): string => writeJson(value) ?? "";

export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit)}… and ${count(text.length - limit)} more characters`;
}

/** JSON in which whatever fits on a line stays on one. */
export function pretty(value: unknown): string {
  return shorten(layOut(value, ""), LONGEST_TEXT);
}

function layOut(value: unknown, indent: string): string {
  const line = oneLine(value);
  if (typeof value !== "object" || value === null) return line;
  const isList = Array.isArray(value);
  const isFlatList = isList && value.every((member) => typeof member !== "object");
  if (isFlatList || (indent && indent.length + line.length <= LINE_WIDTH)) return line;
  const inner = `${indent}  `;
  const members = Object.entries(value).map(
    ([key, member]) => inner + (isList ? "" : `${JSON.stringify(key)}: `) + layOut(member, inner),
  );
  return `${line[0]}\n${members.join(",\n")}\n${indent}${line.at(-1)}`;
}

/** Estimated within its bucket, as Prometheus does. Null if nothing was counted. */
export function quantile(share: number, counts: number[], bounds: number[]): number | null {
  let rank = share * counts.reduce((sum, each) => sum + each, 0);
  for (const [index, inBucket] of counts.entries()) {
    if (inBucket > 0 && rank <= inBucket) {
      const lower = bounds[index - 1] ?? 0;
      return lower + (((bounds[index] ?? lower) - lower) * rank) / inBucket;
    }
    rank -= inBucket;
  }
  return null;
}
