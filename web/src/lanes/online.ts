/** A match in a lockstep room. Only the room's turns drive it, so it never passes a confirmed tick. */

import { ErrorCode, MatchMakeError, type Room } from "@colyseus/sdk";

import { engine, serverUrl } from "../engine";
import { client } from "../identity";
import { dropWhenSilent } from "../silence";
import { type Audience, type Ending, type Frame, GLUE, type Match } from "./model";
import { rememberSeat, vacantSeats } from "./seats";

const GONE: number[] = [ErrorCode.MATCHMAKE_INVALID_ROOM_ID, ErrorCode.MATCHMAKE_EXPIRED];

type Report = [tick: number, checksum: string];

interface Sync {
  you: string;
  bots: string[];
  speed: number;
  state: string;
}

export interface OnlineMatch extends Match {
  roomId: string;
  addBot(): void;
  cancel(): Promise<unknown>;
}

export const isGone = (error: unknown) => error instanceof MatchMakeError && GONE.includes(error.code);

export const ways = {
  quick: () => client.joinOrCreate("lanes"),
  invite: () => client.create("lanes", { private: true }),
  /** A tab that was reloaded or closed takes its seat back, if the room has kept it. */
  async link(roomId: string): Promise<Room> {
    for (const token of await vacantSeats(roomId)) {
      try {
        return await client.reconnect(token);
      } catch (error) {
        if (!isGone(error)) throw error;
      }
    }
    return client.joinById(roomId);
  },
};

export function playOnline(room: Room, audience: Audience): OnlineMatch {
  let you: string | undefined;
  let over = false;
  const call = <Result>(name: string, ...args: unknown[]) => engine.call<Result>(`${GLUE}:online.${name}`, ...args);
  const on = <Payload>(type: string, handle: (payload: Payload) => unknown) =>
    room.onMessage(type, (payload: Payload) => Promise.resolve(handle(payload)).catch(audience.failed));

  on("sync", async (sync: Sync) => {
    if (!you) audience.seated({ side: Number(sync.you), rival: sync.bots.length ? "Bot" : "Rival", speed: sync.speed });
    you = sync.you;
    audience.played(await call<Frame[]>("sync", sync.state));
  });
  on("turn", async ([tick, commands]: [number, unknown[]]) => {
    const { frames, checksums } = await call<{ frames: Frame[]; checksums: Report[] }>("turn", tick, commands);
    for (const report of checksums) room.send("checksum", report);
    audience.played(frames);
  });
  on("diverged", ({ tick, player }: { tick: number; player: string }) => {
    const whose = player === you ? "Your" : "Your rival's";
    audience.notice(`${whose} game fell out of step at tick ${tick}, and has been put right.`);
  });
  on("away", (players: string[]) => over || audience.notice(players.length ? "Your rival has lost connection…" : ""));
  on("over", async ({ outcome }: Pick<Ending, "outcome">) => {
    over = true;
    const [tick, checksum] = await call<Report>("report");
    room.send("checksum", [tick, checksum]);
    audience.ended({ tick, outcome, checksum });
  });
  on("recorded", () => {
    room.reconnection.enabled = false;
    audience.recorded(serverUrl(`api/lanes/recordings/${room.roomId}`));
  });

  rememberSeat(room);
  dropWhenSilent(room);
  room.reconnection.minUptime = 0;
  room.onDrop(() => over || audience.notice("Reconnecting…"));
  room.onReconnect(() => audience.notice(""));
  room.onLeave(() => over || audience.failed(new Error("the connection to the match was lost")));
  return {
    roomId: room.roomId,
    order: ([name, payload]) => room.send(name, payload),
    addBot: () => room.send("add_bots"),
    cancel() {
      over = true;
      room.reconnection.enabled = false;
      return room.connection.isOpen ? room.leave() : Promise.resolve();
    },
  };
}
