import { CloseCode, type Room } from "@colyseus/sdk";
import { signal } from "@preact/signals";
import { client, codeOf, isSucceeded } from "../identity";
import { type Frame, withBackoff } from "../live";
import { get, type Hero, loadCatalog } from "./api";
import { Feed } from "./feed";
import type { HuntEvent } from "./world";

/** A keyframe comes every 10 s, so a socket this quiet is dead even if it has not closed. */
const SILENCE_MS = 25_000;
const [SIGNED_OUT, BANNED] = [401, 403];
const FINAL_CODES = [401, 403, 404, 522, 525, 526];

type HoldUp = "paused" | "catching_up";

interface Listener {
  refused(error: Error): void;
  /** The room has finished, or the hero has no seat in it any more. */
  ended(feed: ServerFeed): void;
}

/** A room on the server. The page holds nothing that matters, so after any loss it joins afresh. */
export class ServerFeed extends Feed {
  readonly trouble = signal<"restarting" | "lost" | null>(null);
  /** Why the server says that the room is not playing along, if it is not. */
  readonly holdUp = signal<HoldUp | null>(null);
  readonly roomId: string;
  readonly #closing = new AbortController();
  #room!: Room;
  #silence = 0;

  /** Without a `heroId` it only watches. */
  constructor(
    room: Room,
    readonly heroId: string | undefined,
    private readonly listener: Listener,
  ) {
    super();
    this.roomId = room.roomId;
    this.#attach(room);
  }

  send(action: "potion" | "chest" | "rejoin" | "leave", payload?: object): void {
    this.#room.send(action, payload);
  }

  close(): void {
    this.#closing.abort();
    this.#detach();
  }

  #attach(room: Room): void {
    this.#room = room;
    room.reconnection.enabled = false;
    room.onMessage("frame", (frame: Frame) => {
      this.#expectFrame();
      this.trouble.value = null;
      this.hearFrame(frame);
    });
    this.holdUp.value = null;
    room.onMessage("status", ({ state }: { state: HoldUp | "playing" }) => {
      this.#expectFrame();
      this.trouble.value = null;
      this.holdUp.value = state === "playing" ? null : state;
    });
    room.onMessage("events", (events: HuntEvent[]) => {
      this.hearEvents(events);
      if (events.some(([kind, , , id]) => kind === "left" && id === this.heroId)) this.#end();
    });
    const { token } = client.auth;
    room.onError((code, message) => {
      if (code === SIGNED_OUT || code === BANNED) void this.#outliveToken(token);
      else if (message) this.listener.refused(new Error(message));
    });
    room.onLeave((code) => (code === CloseCode.CONSENTED ? this.#end() : this.#rejoin(code)));
    this.#expectFrame();
  }

  #detach(): void {
    clearTimeout(this.#silence);
    this.#room.removeAllListeners();
    this.#room.onMessage("*", () => {}); // The SDK warns of each late message that nobody hears.
    this.#room.connection.close();
  }

  #expectFrame(): void {
    clearTimeout(this.#silence);
    this.#silence = window.setTimeout(() => this.#rejoin(CloseCode.ABNORMAL_CLOSURE), SILENCE_MS);
  }

  /** A guest who has registered plays on. For anyone else, the page starts over and says why. */
  async #outliveToken(ended: string | undefined): Promise<void> {
    this.#detach();
    const succeeded = await isSucceeded(ended);
    if (this.#closing.signal.aborted) return;
    if (succeeded) await this.#rejoin(CloseCode.WITH_ERROR);
    else location.reload();
  }

  async #rejoin(code: number): Promise<void> {
    this.#detach();
    this.trouble.value = code === CloseCode.MAY_TRY_RECONNECT ? "restarting" : "lost";
    const { signal } = this.#closing;
    const isFinal = (error: unknown) => FINAL_CODES.includes(codeOf(error) ?? 0);
    const room = await withBackoff(() => this.#joinAgain(), { signal, isFinal }).catch(() => null);
    if (signal.aborted) room?.leave();
    else if (room) this.#attach(room);
    else this.#end();
  }

  /** Joining would seat the hero again, so first ask whether it left from another tab. */
  async #joinAgain(): Promise<Room | null> {
    const { heroId, roomId } = this;
    await loadCatalog();
    if (heroId && (await get<Hero>(`heroes/${heroId}`)).roomId !== roomId) return null;
    return client.joinById(roomId, heroId ? { heroId } : {});
  }

  #end(): void {
    this.close();
    this.listener.ended(this);
  }
}
