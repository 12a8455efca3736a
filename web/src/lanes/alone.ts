/** A match against the bot, with no server. A timer drives it, never the drawing. */

import type { Engine } from "../engine";
import { type Audience, type Ending, type Frame, GLUE, type Match, type Order, TICK_MS } from "./model";

const LONGEST_REPAID_TICKS = 40;

interface Played {
  frames: Frame[];
  ending?: Ending;
  recording?: string;
}

export async function playAlone(
  engine: Pick<Engine, "call">,
  audience: Audience,
  isPaused: () => boolean,
): Promise<Match> {
  const first = await engine.call<Frame[]>(`${GLUE}:solo.start`);
  audience.seated({ side: 0, rival: "Bot", speed: 1 });
  audience.played(first);

  const orders: Order[] = [];
  let lastMs = performance.now();
  let owedTicks = 0;

  async function playOwedTicks(): Promise<void> {
    const nowMs = performance.now();
    if (!isPaused()) owedTicks = Math.min(LONGEST_REPAID_TICKS, owedTicks + (nowMs - lastMs) / TICK_MS);
    lastMs = nowMs;
    const ticks = Math.floor(owedTicks);
    owedTicks -= ticks;
    const { frames, ending, recording } = await engine.call<Played>(`${GLUE}:solo.play`, orders.splice(0), ticks);
    audience.played(frames);
    if (!ending || !recording) return schedule();
    audience.ended(ending);
    audience.recorded(URL.createObjectURL(new Blob([recording], { type: "application/json" })));
  }

  function schedule(): void {
    setTimeout(() => playOwedTicks().catch(audience.failed), TICK_MS);
  }

  schedule();
  return { order: (order) => orders.push(order) };
}
