/** Building a battle: ships on sides, then hosting it or sailing alone. */

import { signal, useSignal } from "@preact/signals";

import { SIDE_COLOURS, type Entry, type Rules, type ShipClass } from "../model";
import { Account } from "./Account";
import { Portrait } from "./Portrait";

interface Props {
  rules: Rules;
  host: (ships: Entry[]) => Promise<void>;
  alone: (ships: Entry[]) => void;
}

/** The classes on each side. It outlives the screen, so a rematch starts from the last battle. */
const fleets = signal([
  ["frigate", "sloop"],
  ["frigate", "sloop"],
]);

export function Builder({ rules, host, alone }: Props) {
  const [problem, busy] = [useSignal(""), useSignal(false)];
  const ships = fleets.value.flatMap((fleet, side) => fleet.map((kind) => ({ class: kind, side })));
  const opposed = fleets.value.filter((fleet) => fleet.length).length >= 2;

  async function tryHosting() {
    busy.value = true;
    await host(ships).catch((error) => (problem.value = error.message));
    busy.value = false;
  }

  return (
    <main class="screen">
      <section class="panel">
        <header>
          <div>
            <h1>Weather Gauge</h1>
            <p>Catch the wind, bring your broadside to bear, and make the other side strike. <a href="./#games">More games</a></p>
          </div>
          <Account />
        </header>
        <div class="classes">
          {Object.values(rules.classes).map((kind) => <ClassCard kind={kind} rules={rules} />)}
        </div>
        <div class="sides">
          {fleets.value.map((_, side) => <Fleet rules={rules} side={side} full={ships.length >= rules.maxShips} />)}
        </div>
        <footer>
          {fleets.value.length < rules.sides.length && (
            <button onClick={() => (fleets.value = [...fleets.value, []])}>Add a side</button>
          )}
          <p class={problem.value ? "problem" : ""} role="status">
            {problem.value || (opposed ? `${ships.length} of ${rules.maxShips} ships` : "Put ships on two sides.")}
          </p>
          <button disabled={!opposed} onClick={() => alone(ships)}>Play alone</button>
          <button class="primary" disabled={!opposed || busy.value} onClick={tryHosting}>Host for friends</button>
        </footer>
      </section>
    </main>
  );
}

function ClassCard({ kind, rules }: { kind: ShipClass; rules: Rules }) {
  const ratings = { Speed: "speed", Hull: "hull", Guns: "broadside", Range: "range" } as const;
  const best = (field: (typeof ratings)[keyof typeof ratings]) =>
    Math.max(...Object.values(rules.classes).map((each) => each[field]));
  return (
    <article>
      <Portrait kind={kind} side={0} />
      <h3>{kind.title}</h3>
      <p>{kind.summary}</p>
      {Object.entries(ratings).map(([label, field]) => <Bar label={label} share={kind[field] / best(field)} />)}
    </article>
  );
}

export function Bar({ label, share }: { label: string; share: number }) {
  const percent = Math.round(share * 100);
  return (
    <div class="bar" role="meter" aria-label={label} aria-valuenow={percent}>
      <span>{label}</span>
      <i style={{ "--share": `${percent}%` }} />
    </div>
  );
}

function Fleet({ rules, side, full }: { rules: Rules; side: number; full: boolean }) {
  const [fleet, name] = [fleets.value[side], rules.sides[side]];
  const isOwn = side === fleets.value.findIndex((each) => each.length);
  const change = (next: string[]) => (fleets.value = fleets.value.with(side, next));
  return (
    <section class="side" style={{ "--side": SIDE_COLOURS[side] }} aria-label={`${name} fleet`}>
      <h3>{name} fleet</h3>
      <div class="tokens">
        {fleet.map((kind, index) => (
          <button aria-label={`Remove ${rules.classes[kind].title}`} onClick={() => change(fleet.toSpliced(index, 1))}>
            <Portrait kind={rules.classes[kind]} side={side} />
            <small>{isOwn && index === 0 && <b>★ You: </b>}{rules.classes[kind].title} ×</small>
          </button>
        ))}
      </div>
      <div class="adders">
        {Object.entries(rules.classes).map(([kind, { title }]) => (
          <button disabled={full} onClick={() => change([...fleet, kind])}>+ {title}</button>
        ))}
      </div>
    </section>
  );
}
