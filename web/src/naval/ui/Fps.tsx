/** `?fps`: pictures a second, and how many of them show nothing new. */

import { signal } from "@preact/signals";

import type { Session } from "../session";

const wanted = new URLSearchParams(location.search).has("fps");
const reading = signal("");
let [pictures, sinceMs] = [0, 0];

export function countPicture(session: Session | undefined, nowMs: number): void {
  pictures++;
  if (!wanted || nowMs - sinceMs < 1000) return;
  const rate = `${Math.round((pictures * 1000) / (nowMs - sinceMs))} fps`;
  const isLive = session?.lobby.value?.phase === "playing";
  reading.value = isLive ? `${rate}, ${(100 * session.playout.repeatedShare).toFixed(1)}% repeated` : rate;
  [pictures, sinceMs] = [0, nowMs];
}

export function Fps() {
  return wanted ? <output class="fps">{reading}</output> : null;
}
