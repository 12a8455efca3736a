/** Which screen is up. A hosted battle's id is in the address, so the address is its link. */

import { signal } from "@preact/signals";

import { Alone } from "../alone";
import type { Entry, Rules } from "../model";
import { Online } from "../online";
import type { Session } from "../session";
import { Builder } from "./Builder";
import { Fps } from "./Fps";
import { Hud } from "./Hud";
import { Lobby } from "./Lobby";
import { Result } from "./Result";

export const session = signal<Session | undefined>(undefined);

/** Where the session began, which Back has already changed by the time that it is heard of. */
let address = location.href;

function mayLeave(): boolean {
  const isFighting = session.value?.lobby.value?.phase === "playing" && !session.value.failure.value;
  return !isFighting || confirm("Leave this battle?");
}

function begin(next: Session | undefined): void {
  session.value?.close();
  [session.value, address] = [next, location.href];
}

function go(next: Session | undefined): void {
  const url = new URL(location.href);
  url.searchParams.delete("battle");
  if (next instanceof Online) url.searchParams.set("battle", next.roomId);
  history.pushState(null, "", url);
  begin(next);
}

export function followAddress(rules: Rules): void {
  if (!mayLeave()) return history.pushState(null, "", address);
  const roomId = new URLSearchParams(location.search).get("battle")?.match(/[\w-]+/)?.[0];
  begin(roomId ? new Online(rules, roomId) : undefined);
}

export function App({ rules }: { rules: Rules }) {
  const host = async (ships: Entry[]) => go(await Online.host(rules, ships));
  const alone = (ships: Entry[]) => go(new Alone(rules, ships));
  return (
    <>
      {session.value ? <Battle session={session.value} /> : <Builder rules={rules} host={host} alone={alone} />}
      <Fps />
    </>
  );
}

function Battle({ session }: { session: Session }) {
  const leave = () => mayLeave() && go(undefined);
  const [lobby, notice] = [session.lobby.value, session.failure.value || session.waiting.value];
  if (notice || !lobby) {
    return (
      <main class="screen">
        <section class="panel narrow">
          <h2 aria-live="polite">{notice || "Going aboard…"}</h2>
          <button onClick={leave}>Back to port</button>
        </section>
      </main>
    );
  }
  if (lobby.phase === "lobby") return <Lobby session={session} leave={leave} />;
  if (lobby.outcome) return <Result session={session} outcome={lobby.outcome} leave={leave} />;
  return <Hud session={session} leave={leave} />;
}
