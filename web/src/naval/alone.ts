/** A battle that this browser plays, with the server's own Python. */

import { applyFrame, type Frame, type GameEvent, type View } from "relica-client";

import { engine } from "../engine";
import { sentenceAbout } from "../engine/words";
import { TICK_MS, type Entry, type Outcome, type Rules, type Slots } from "./model";
import { Session } from "./session";

const SOLO = "relica.games.naval.alone:solo";
const FRAME_MS = 100;
const LONGEST_REPAID_MS = 1000;

export class Alone extends Session {
  private orders: [string, unknown][] = [];
  private view: View = new Map();
  private closed = false;

  constructor(rules: Rules, ships: Entry[]) {
    super(rules);
    this.run(ships).catch((error) => (this.failure.value = sentenceAbout(error)));
  }

  send(type: string, payload?: unknown): void {
    this.orders.push([type, payload]);
  }

  close(): void {
    this.closed = true;
  }

  private async run(ships: Entry[]): Promise<void> {
    this.waiting.value = "Fitting out…";
    const stop = engine.onProgress(({ fraction }) => {
      this.waiting.value = `Fitting out… ${Math.round(fraction * 100)}%`;
    });
    await engine.start().finally(stop);
    if (this.closed) return;
    this.slots.value = await engine.call<Slots>(`${SOLO}.start`, { ships });
    const me = { id: 0, name: "You", host: true, present: true, slot: "0", ready: true, wants: null, out: false };
    this.lobby.value = { phase: "playing", people: [me] };
    this.waiting.value = "";
    for (let playedTo = performance.now(); !this.closed; ) {
      playedTo = Math.max(playedTo, performance.now() - LONGEST_REPAID_MS);
      const ticks = Math.round((performance.now() - playedTo) / TICK_MS);
      playedTo += ticks * TICK_MS;
      await this.play(ticks);
      await new Promise((resolve) => setTimeout(resolve, playedTo + FRAME_MS - performance.now()));
    }
  }

  private async play(ticks: number): Promise<void> {
    const [events, frame] = await engine.call<[GameEvent[], Frame]>(`${SOLO}.play`, this.orders.splice(0), ticks);
    this.takeEvents(events);
    this.takeView((this.view = applyFrame(this.view, frame)), frame[0]);
    for (const [kind, , , value] of events) {
      const lobby = this.lobby.value!;
      if (kind === "out" && value === "0") this.lobby.value = { ...lobby, people: [{ ...lobby.people[0], out: true }] };
      if (kind === "over") {
        this.lobby.value = { ...lobby, phase: "over", outcome: value as Outcome };
        this.close();
      }
    }
  }
}
