import { signal } from "@preact/signals";
import type { DurableConnection, DurableOptions, Failure, HoldUp } from "relica-client";
import { relica } from "../relica";
import { get, type Hero, loadCatalog } from "./api";
import { Feed } from "./feed";
import type { HuntEvent } from "./world";

export interface Hunt {
  commands: { potion: { potion: string }; chest: { all: boolean }; rejoin?: { auto: boolean } };
  events: HuntEvent;
}

export type Join = (options: DurableOptions) => Promise<DurableConnection<Hunt>>;

export function portal(roomId: string): Join {
  return (options) => relica.durableById(roomId, options);
}

interface Listener {
  refused(error: Error): void;
  /** The room has finished, or the hero has no seat in it any more. */
  ended(feed: ServerFeed): void;
}

/** A room on the server. */
export class ServerFeed extends Feed {
  readonly trouble = signal<"restarting" | "lost" | null>(null);
  /** Why the server says that the room is not playing along, if it is not. */
  readonly holdUp = signal<HoldUp["state"] | null>(null);

  /** Without a `heroId` it only watches. */
  static async open(join: Join, heroId: string | undefined, listener: Listener): Promise<ServerFeed> {
    const connection = await join({ options: { heroId }, beforeRejoin: () => feed.#catchUp() });
    const feed: ServerFeed = new ServerFeed(connection, heroId, listener);
    return feed;
  }

  private constructor(
    private readonly connection: DurableConnection<Hunt>,
    readonly heroId: string | undefined,
    private readonly listener: Listener,
  ) {
    super();
    connection.on("view", (view, tick) => this.hearView(view, tick));
    connection.on("events", (events) => this.hearEvents(events));
    connection.onEvent("left", ([, , , id]) => id === heroId && this.#end());
    connection.on("holdUp", (holdUp) => (this.holdUp.value = holdUp?.state ?? null));
    connection.on("status", (status) => {
      this.trouble.value = status === "restarting" || status === "lost" ? status : null;
    });
    connection.on("error", listener.refused);
    connection.on("end", () => this.#end());
  }

  get roomId(): string {
    return this.connection.roomId;
  }

  /** A connection that ends first is no failure, since the listener is told of that. */
  async send(...command: Parameters<DurableConnection<Hunt>["command"]>): Promise<void> {
    await this.connection.command(...command).catch((failure: Failure) => {
      if (failure.reason !== "ended") throw failure;
    });
  }

  close(): void {
    void this.connection.close();
  }

  /** A deploy may have changed the catalog, and another tab may have taken the hero to town. */
  async #catchUp(): Promise<void> {
    await loadCatalog();
    if (this.heroId && (await get<Hero>(`heroes/${this.heroId}`)).roomId !== this.roomId) this.#end();
  }

  #end(): void {
    this.close();
    this.listener.ended(this);
  }
}
