/** A match in a lockstep room. Only the room's turns drive it, so it never passes a confirmed tick. */

import { type Connection, Failure } from "relica-client";

import { engine } from "../engine";
import { type Audience, type Ending, type Frame, GLUE, type Match } from "./model";
import { recordingUrl } from "./result";

type Report = [tick: number, checksum: string];

interface Sync {
  you: string;
  bots: string[];
  speed: number;
  state: string;
}

/** `loaded` resolves once Python is running. What the room says before then waits, in order. */
export function playOnline(room: Connection, loaded: Promise<Audience>, failed: (error: unknown) => void): Match {
  let you: string | undefined;
  let [over, isRivalAway] = [false, false];
  const call = <Result>(name: string, ...args: unknown[]) => engine.call<Result>(`${GLUE}:online.${name}`, ...args);
  const tell = (handle: (audience: Audience) => unknown) => loaded.then(handle).catch(failed);
  const on = <Payload>(type: string, handle: (payload: Payload, audience: Audience) => unknown) =>
    room.onMessage(type, (payload: Payload) => tell((audience) => handle(payload, audience)));

  function showTrouble(audience: Audience): void {
    const own = room.status === "lost" || room.status === "restarting" ? "Reconnecting…" : "";
    audience.troubled(over ? "" : own || (isRivalAway ? "Your rival has lost connection…" : ""));
  }

  on("sync", async (sync: Sync, audience) => {
    if (!you) audience.seated({ side: Number(sync.you), rival: sync.bots.length ? "Bot" : "Rival", speed: sync.speed });
    you = sync.you;
    audience.played(await call<Frame[]>("sync", sync.state));
  });
  on("turn", async ([tick, commands]: [number, unknown[]], audience) => {
    const { frames, checksums } = await call<{ frames: Frame[]; checksums: Report[] }>("turn", tick, commands);
    for (const report of checksums) room.send("checksum", report);
    audience.played(frames);
  });
  on("diverged", ({ tick, player }: { tick: number; player: string }, audience) => {
    const whose = player === you ? "Your" : "Your rival's";
    audience.notice(`${whose} game fell out of step at tick ${tick}, and has been put right.`);
  });
  on("away", (players: string[], audience) => {
    isRivalAway = players.length > 0;
    showTrouble(audience);
  });
  on("over", async ({ outcome, ending }: Ending, audience) => {
    over = true;
    showTrouble(audience);
    const [tick, checksum] = await call<Report>("report");
    room.send("checksum", [tick, checksum]);
    audience.ended({ tick, outcome, ending, checksum });
  });
  on("recorded", (_, audience) => audience.recorded(recordingUrl(room.roomId)));
  room.on("status", () => tell(showTrouble));
  room.on("end", (failure) => tell(() => over || failed(failure ?? new Failure("gone"))));

  return { order: ([name, payload]) => room.send(name, payload) };
}
