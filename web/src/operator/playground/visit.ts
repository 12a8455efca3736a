/** The playground's stay in one room, as an ordinary client with none of the operator's rights. */

import type { Client, Room } from "@colyseus/sdk";
import { applyFrame, type Connection, Failure, type Frame, Relica, type View } from "relica-client";

import { parseJson } from "../../json";
import { oneLine, pretty } from "../format";
import { errorLine, type Line } from "./transcript";

export const METHODS = ["joinOrCreate", "create", "join", "joinById"] as const;

export interface RoomType {
  name: string;
  durable: boolean;
  hosted: boolean;
  messages: (string | number)[];
}

/** All that a join takes. `target` is a room's type, or its id. */
export interface Wish {
  method: (typeof METHODS)[number];
  target: string;
  options: unknown;
  token: string;
}

export interface Listener {
  types(): RoomType[];
  hear(line: Line): void;
  /** The room has refused a message that asked for no reply. */
  refused(line: Line): void;
  changed(): void;
}

/** Its token is stored nowhere, so whoever plays the game in this browser stays signed in. */
function playerWith(token: string): Relica {
  const relica = new Relica();
  relica.client.auth.settings.key = "relica-playground";
  relica.client.auth.token = token;
  return relica;
}

export class Visit {
  private view: View = new Map();
  private tick: number | undefined;

  private constructor(
    readonly connection: Connection,
    private readonly relica: Relica,
    private readonly listener: Listener,
  ) {
    this.listen(connection.room);
    connection.on("rejoin", (room) => {
      listener.hear(["event", "reconnected", { sessionId: room.sessionId }]);
      this.listen(room);
      this.showTicket().catch((error) => listener.hear(errorLine(error)));
    });
    connection.on("error", (failure) => listener.refused(errorLine(failure)));
    connection.on("end", (failure) => failure && listener.refused(errorLine(failure)));
    connection.on("status", (status) => {
      if (status !== "online") listener.hear(["event", status === "ended" ? `left ${connection.room.name}` : status]);
      listener.changed();
    });
  }

  /** With `isReturn`, it first asks for the seat that this tab had in the room. */
  static async begin({ method, target, options, token }: Wish, listener: Listener, isReturn = false): Promise<Visit> {
    const relica = playerWith(token);
    // These two kinds know a player by the account, so a new seat is as good as the old.
    const afresh = (client: Client): Promise<Room> | undefined =>
      visit.isSimulated ? client.joinById(visit.connection.roomId, options) : undefined;
    const kept = isReturn ? await relica.resume(target, { afresh }) : undefined;
    const connection = kept ?? (await relica.join((client) => client[method](target, options), { afresh }));
    const visit: Visit = new Visit(connection, relica, listener);
    await visit.showTicket();
    return visit;
  }

  get type(): RoomType | undefined {
    return this.listener.types().find(({ name }) => name === this.connection.room.name);
  }

  /** A simulation's rows as they have been decoded, or else the room's `Schema`. */
  describe(): { caption: string; text: string } {
    if (!this.isSimulated) {
      const { state } = this.connection.room;
      return state ? { caption: "", text: pretty(parseJson(oneLine(state))) } : { caption: "It has no state.", text: "" };
    }
    if (this.tick === undefined) return { caption: "It has sent no view yet.", text: "" };
    if (!this.view.size) return { caption: `Its view at tick ${this.tick} has no rows.`, text: "" };
    return { caption: `Its view at tick ${this.tick}:`, text: pretty(Object.fromEntries(this.view)) };
  }

  private get isSimulated(): boolean {
    return Boolean(this.type?.durable || this.type?.hosted);
  }

  /** A hosted room waits only seconds for it, which is too few to paste one. */
  private async showTicket(): Promise<void> {
    if (!this.type?.hosted) return;
    try {
      const { ticket } = await this.relica.post("/auth/ticket", { roomId: this.connection.roomId });
      if (this.connection.send("ticket", ticket)) this.listener.hear(["sent", "ticket"]);
    } catch (error) {
      // Otherwise the room soon closes the socket, and the next one asks again.
      if (!Failure.of(error).isFinal) return this.listener.hear(errorLine(error));
      void this.connection.close();
      throw error;
    }
  }

  private listen(room: Room): void {
    room.onStateChange(() => this.listener.changed());
    room.onMessage("*", (type, payload) => {
      if (type !== "frame" || !this.isSimulated) return this.listener.hear(["heard", `${type}`, payload]);
      [this.view, this.tick] = [applyFrame(this.view, payload), (payload as Frame)[0]];
      this.listener.changed();
    });
  }
}
