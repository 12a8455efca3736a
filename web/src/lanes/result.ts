/** How a match ended, whether this page saw it end or only finds its recording. */

import { Failure, withBackoff } from "relica-client";

import { serverUrl } from "../engine";
import { relica } from "../relica";
import type { Ending } from "./model";

const REASONS = {
  castle: ["Their castle has fallen.", "Your castle has fallen.", "A castle fell."],
  resign: ["Your rival resigned.", "You resigned.", "A player resigned."],
  leave: ["Your rival left.", "You were away too long.", "A player left."],
};
const STOPPED: Record<string, string> = {
  abandoned: "Every player was away too long.",
  shutdown: "The server was restarted during the match.",
};

const recordingPath = (roomId: string) => `api/lanes/recordings/${encodeURIComponent(roomId)}`;

export const recordingUrl = (roomId: string) => serverUrl(recordingPath(roomId));

/** Undefined if the match has not ended, or never began. */
export async function recordedEnding(roomId: string): Promise<Ending | undefined> {
  const ask = () => relica.get<Omit<Ending, "tick"> & { ticks: number }>(recordingPath(roomId));
  try {
    const { ticks, outcome, ending } = await withBackoff(ask);
    return { tick: ticks, outcome, ending };
  } catch (error) {
    if (Failure.of(error).code !== 404) throw error;
  }
}

/** The verdict and its reason. `side` is undefined for someone who did not play. */
export function verdictOf({ outcome, ending = "" }: Ending, side: number | undefined): [string, string] {
  if (!outcome) return ["No result", STOPPED[ending] ?? "The match was stopped early."];
  if (outcome.winner === null) return ["Draw", "Both castles fell together."];
  const viewer = side === undefined ? 2 : Number(outcome.winner !== `${side}`);
  return [["Victory", "Defeat", "Match over"][viewer], REASONS[outcome.reason][viewer]];
}
