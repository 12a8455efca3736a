/** A battle that the server plays. Every socket, the first or a later one, shows a fresh ticket. */

import type { Room } from "@colyseus/sdk";
import { batch } from "@preact/signals";

import { client, codeOf, isSucceeded } from "../identity";
import { withBackoff } from "../live";
import { dropWhenSilent } from "../silence";
import { beSomeone, sentenceOf } from "./account";
import type { Entry, LobbyState, Rules, Slots } from "./model";
import { Playout } from "./playout";
import { Session } from "./session";

const DISOWNED = 401;
const BANNED = 403;
const NO_SUCH_ROOM = 522;
const TURNED_AWAY = 525;

interface Welcome {
  you: number;
  slots: Slots;
  speed: number;
}

export class Online extends Session {
  private room: Room | undefined;
  private readonly stopping = new AbortController();

  constructor(
    rules: Rules,
    readonly roomId: string,
    joined?: Room,
  ) {
    super(rules);
    this.waiting.value = "Going aboard…";
    this.enter(joined).catch((error) => this.recover(error));
  }

  static async host(rules: Rules, ships: Entry[]): Promise<Online> {
    await beSomeone();
    const room = await client.create("naval", { ships });
    return new Online(rules, room.roomId, room);
  }

  send(type: string, payload?: unknown): void {
    if (!this.waiting.value) this.room?.send(type, payload);
  }

  close(): void {
    this.stopping.abort();
    void this.room?.leave();
  }

  private async enter(joined?: Room): Promise<void> {
    await beSomeone();
    const reply = await client.http.post("/auth/ticket", { body: { roomId: this.roomId } });
    const room = joined ?? (await client.joinById(this.roomId));
    if (this.stopping.signal.aborted) return void room.leave();
    if (!room.connection.isOpen) throw new Error("the socket closed before its ticket was sent");
    this.room = room;
    this.listen(room);
    room.send("ticket", (reply.data as { ticket: string }).ticket);
  }

  private listen(room: Room): void {
    room.reconnection.enabled = false;
    dropWhenSilent(room);
    room.onMessage("welcome", ({ you, slots, speed }: Welcome) =>
      batch(() => {
        this.playout = new Playout(speed);
        [this.you.value, this.slots.value, this.waiting.value] = [you, slots, ""];
      }),
    );
    room.onMessage("lobby", (lobby: LobbyState) => (this.lobby.value = lobby));
    room.onMessage("frame", (frame) => this.takeFrame(frame));
    room.onMessage("events", (events) => this.takeEvents(events));
    const { token } = client.auth;
    let successor: Promise<boolean> | undefined;
    room.onError((code, message) => {
      if (code === DISOWNED) successor = isSucceeded(token);
      if (code === BANNED) this.failure.value = sentenceOf(message);
      if (code === TURNED_AWAY && !message?.startsWith("no_ticket")) this.failure.value = sentenceOf(message);
    });
    room.onLeave(async () => {
      this.room = undefined;
      if (successor && !(await successor)) this.failure.value = "You have been signed out.";
      if (!this.failure.value && this.lobby.value?.phase !== "over") void this.recover();
    });
  }

  private async recover(cause?: unknown): Promise<void> {
    const { signal } = this.stopping;
    const isFinal = (error: unknown) => [NO_SUCH_ROOM, DISOWNED, BANNED].includes(codeOf(error) ?? 0);
    try {
      if (cause && isFinal(cause)) throw cause;
      this.waiting.value = "Reconnecting…";
      await withBackoff(() => this.enter(), { signal, isFinal });
    } catch (error) {
      this.failure.value = codeOf(error) === BANNED ? sentenceOf(error) : "This battle has ended, or the link is wrong.";
    }
  }
}
