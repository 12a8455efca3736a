// Tells the server that the player is watching, and asks what happened while they were not.
import { effect, untracked } from "@preact/signals";
import { Failure } from "relica-client";
import { relica } from "../relica";
import { type Away, get, type Hero, post } from "./api";
import { bagChanged } from "./bag";
import { catchUp, catchUpQuietly } from "./hunting";
import { away, complain, hero, playing } from "./state";

/** A page or a server can die with no last word, so time away counts from the last of these. */
const BEAT_MS = 5_000;
/** Shorter absences get no summary: a reload, or a glance at another tab. */
const AWAY_CLOSED_MS = 2 * BEAT_MS;
const AWAY_HIDDEN_MS = 60_000;

/** When the player last knew all that had happened to the hero on show. */
let watchedAt = 0;

const isUpToDate = () => Date.now() - watchedAt < AWAY_HIDDEN_MS;

async function markWatched(id: string): Promise<Hero> {
  const fresh = await post<Hero>(`heroes/${id}/watching`);
  if (playing.value === id) watchedAt = Date.now();
  return fresh;
}

async function lookBack(id: string): Promise<void> {
  const summary = await get<Away>(`heroes/${id}/away`);
  if (playing.value !== id || isUpToDate()) return;
  if (summary.awayMs >= AWAY_CLOSED_MS && (summary.xp || summary.gold)) away.value = summary;
  else watchedAt = Date.now();
}

function beat(): void {
  const id = playing.value;
  if (!id || document.hidden) return;
  relica.pending
    .once(`watch ${id}`, async () => {
      if (!isUpToDate() && !away.value) await lookBack(id).catch(() => {});
      if (playing.value === id) await catchUp(isUpToDate() ? markWatched : undefined);
    })
    .catch((error) => Failure.of(error).isFinal && complain(error));
}

function lookAway(id: string | undefined): void {
  if (id && id === hero.peek()?.id && isUpToDate()) markWatched(id).catch(() => {});
}

export function dismissAway(): void {
  if (!away.value) return;
  [away.value, watchedAt] = [null, Date.now()];
  beat();
}

export function reportPresence(): void {
  effect(() => {
    const id = playing.value;
    if (!id) return;
    // A hidden tab has no beat, and must still follow a sign-in from another.
    untracked(document.hidden ? catchUpQuietly : beat);
    const beats = setInterval(beat, BEAT_MS);
    return () => {
      clearInterval(beats);
      lookAway(id);
      [away.value, watchedAt] = [null, 0];
    };
  });
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return lookAway(playing.value);
    bagChanged();
    beat();
  });
}
