/** Every ship, who has her, and the way to the start. */

import { useSignal } from "@preact/signals";
import type { Person } from "relica-client";

import { user } from "../account";
import { SIDE_COLOURS } from "../model";
import type { Session } from "../session";
import { Portrait } from "./Portrait";

export function Lobby({ session, leave }: { session: Session; leave: () => void }) {
  const [slots, { people }, me] = [session.slots.value, session.lobby.value!, session.me.value!];
  const sides = [...new Set(Object.values(slots).map(({ side }) => side))].sort();
  const ashore = people.filter(({ slot, present }) => slot === null && present);
  const awaited = people.filter(({ slot, ready, host }) => slot !== null && !ready && !host);
  return (
    <main class="screen">
      <section class="panel">
        <header>
          <div>
            <h1>Choose your ship</h1>
            <p>You are <b data-testid="me">{me.name}</b>. NPC captains sail the rest.</p>
          </div>
          <Invitation />
        </header>
        {user.value && !user.value.name && <Naming session={session} />}
        <div class="sides">
          {sides.map((side) => (
            <section class="side" style={{ "--side": SIDE_COLOURS[side] }}>
              <h3>{session.rules.sides[side]} fleet</h3>
              {Object.keys(slots).map((slot) => slots[slot].side === side && <Berth session={session} slot={slot} />)}
            </section>
          ))}
        </div>
        {ashore.length > 0 && <p>Watching: {ashore.map(({ name }) => name).join(", ")}</p>}
        <footer>
          <button onClick={leave}>Leave</button>
          <p role="status">{guidance(me, awaited, people)}</p>
          {me.host ? (
            <button class="primary" disabled={!me.slot || awaited.length > 0} onClick={() => session.send("start")}>
              Start the battle
            </button>
          ) : (
            <button class={me.ready ? "" : "primary"} disabled={!me.slot} onClick={() => session.send("ready", !me.ready)}>
              {me.ready ? "Not ready" : "Ready"}
            </button>
          )}
        </footer>
      </section>
    </main>
  );
}

function guidance(me: Person, awaited: Person[], people: Person[]): string {
  if (!me.slot) return me.host ? "Take a ship to be your flagship." : "Take a ship, or stay and watch.";
  if (awaited.includes(me)) return "Say when you are ready.";
  if (awaited.length) return `Waiting for ${awaited.map(({ name }) => name).join(", ")}.`;
  if (me.host) return people.length > 1 ? "Every captain is ready." : "Send the link to friends, or start now.";
  return people.some(({ host, present }) => host && present) ? "Waiting for the host to start." : "The host is away.";
}

function Naming({ session }: { session: Session }) {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    session.send("rename", new FormData(event.target as HTMLFormElement).get("name"));
  }
  return (
    <form class="naming" onSubmit={submit}>
      <input name="name" placeholder="Your name" aria-label="Your name" maxLength={32} pattern=".*\S.*" required />
      <button>Use this name</button>
    </form>
  );
}

function Invitation() {
  const copied = useSignal(false);
  const link = `${location.origin}${location.pathname}?battle=${new URLSearchParams(location.search).get("battle")}`;
  // Browsers offer the clipboard only over HTTPS and on localhost.
  const copy = () => navigator.clipboard.writeText(link).then(() => (copied.value = true));
  return (
    <div class="invitation">
      <input readOnly value={link} aria-label="Link to this battle" onFocus={(event) => event.currentTarget.select()} />
      {isSecureContext && <button onClick={copy}>{copied.value ? "Copied" : "Copy link"}</button>}
    </div>
  );
}

function Berth({ session, slot }: { session: Session; slot: string }) {
  const [ship, captain, me] = [session.slots.value[slot], session.captainOf(slot), session.me.value!];
  const kind = session.rules.classes[ship.class];
  const standing = !captain?.present ? "away" : captain.host ? "★ flagship" : captain.ready ? "✓ ready" : "not ready";
  const offered = me.slot !== null && captain?.wants === me.slot;
  return (
    <div class={captain === me ? "berth mine" : "berth"} role="group" aria-label={ship.name}>
      <Portrait kind={kind} side={ship.side} />
      <div>
        <b>{ship.name}</b> <small>{kind.title}</small>
        <p>{captain ? <><bdi>{captain.name}</bdi> <em class={captain.ready ? "ready" : ""}>{standing}</em></> : "NPC captain"}</p>
      </div>
      {!captain && <button class={me.slot ? "" : "primary"} onClick={() => session.send("claim", slot)}>Take</button>}
      {captain === me && <button onClick={() => session.send("release")}>Give up</button>}
      {captain && captain !== me && me.slot && (
        <button class={offered ? "primary" : ""} disabled={me.wants === slot} onClick={() => session.send("swap", slot)}>
          {offered ? "Accept swap" : me.wants === slot ? "Offered" : "Swap"}
        </button>
      )}
    </div>
  );
}
