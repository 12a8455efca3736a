/** A battle that the server plays. */

import { batch } from "@preact/signals";
import { type Failure, type HostedConnection, withBackoff } from "relica-client";

import { relica } from "../relica";
import type { Entry, Rules } from "./model";
import { Playout } from "./playout";
import { Session } from "./session";

export class Online extends Session {
  private battle: HostedConnection | undefined;
  private readonly stopping = new AbortController();

  constructor(
    rules: Rules,
    readonly roomId: string,
    hosted?: HostedConnection,
  ) {
    super(rules);
    this.waiting.value = "Going aboard…";
    if (hosted) this.listen(hosted);
    else this.enter().catch((failure) => this.fail(failure));
  }

  static async host(rules: Rules, ships: Entry[]): Promise<Online> {
    await relica.account.recallOrBecomeGuest();
    const battle = await relica.host("naval", { ships });
    return new Online(rules, battle.roomId, battle);
  }

  send(type: string, payload?: unknown): void {
    this.battle?.send(type, payload);
  }

  close(): void {
    this.stopping.abort();
    void this.battle?.close();
  }

  private async enter(): Promise<void> {
    const { signal } = this.stopping;
    await withBackoff(() => relica.account.recallOrBecomeGuest(), { signal });
    this.listen(await withBackoff(() => relica.enter(this.roomId), { signal }));
    if (signal.aborted) this.close();
  }

  private listen(battle: HostedConnection): void {
    this.battle = battle;
    battle.on("welcome", ({ you, slots, speed }) =>
      batch(() => {
        this.playout = new Playout(speed);
        [this.you.value, this.slots.value, this.waiting.value] = [you, slots, ""];
      }),
    );
    battle.on("lobby", (lobby) => (this.lobby.value = lobby));
    battle.on("view", (view, tick) => this.takeView(view, tick));
    battle.on("events", (events) => this.takeEvents(events));
    battle.on("status", (status) => {
      if (status !== "online" && !this.isOver) this.waiting.value = "Reconnecting…";
    });
    battle.on("end", (failure) => this.isOver || this.fail(failure));
  }

  private get isOver(): boolean {
    return this.lobby.value?.phase === "over";
  }

  private fail(failure: Failure | undefined): void {
    const isGone = !failure || failure.reason === "gone";
    this.failure.value = isGone ? "This battle has ended, or the link is wrong." : failure.message;
  }
}
