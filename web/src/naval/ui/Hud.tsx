/** The instruments and the controls. Every key is written on the button that does the same. */

import { useEffect, useMemo } from "preact/hooks";

import { BATTERIES, Controls, SIGNALS } from "../controls";
import { SIDE_COLOURS, TICK_MS, bears, pointOfSail, type Moment, type Ship } from "../model";
import type { Session } from "../session";
import { Bar } from "./Builder";

const SAILS = ["Furled", "Battle sail", "Full sail"];
const LESSON_TICKS = 240;

interface Deck {
  session: Session;
  controls: Controls;
  moment: Moment;
  ship: Ship;
}

export function Hud({ session, leave }: { session: Session; leave: () => void }) {
  const controls = useMemo(() => new Controls(session), [session]);
  useEffect(() => controls.listen(), [controls]);
  const moment = session.shown.value;
  if (!moment) return null;
  const ship = moment.ships.find(({ slot }) => slot === session.commanded);
  const deck = ship && { session, controls, moment, ship };
  const watching = session.me.value?.out ? "Your ship has struck. You are watching." : "You are watching.";
  return (
    <main class="hud">
      {deck && <Condition {...deck} />}
      <Fleets session={session} moment={moment} />
      <div class="wind card">
        <svg viewBox="-20 -20 40 40" role="img" aria-label={`Wind from ${moment.wind} degrees`}>
          <circle r="18" />
          <path d="M0 14-8 2h5v-15h6v15h5z" transform={`rotate(${moment.wind})`} />
        </svg>
        Wind
        <button onClick={leave}>Leave</button>
      </div>
      {deck && moment.flagship === ship.slot && <Signals {...deck} />}
      <p class="advice" role="status">{deck ? advice(deck) : watching}</p>
      {deck && <Helm {...deck} />}
      {deck && <Sails {...deck} />}
      {deck && <Guns {...deck} />}
    </main>
  );
}

function advice({ session, moment, ship }: Deck): string {
  if (Math.hypot(ship.x, ship.y) > session.rules.seaRadius - 30) return "Shoal water! Turn back.";
  if (ship.sail === 0) return "Your sails are furled.";
  if (pointOfSail(ship, moment.wind) === "In irons") return "You cannot sail into the wind. Turn away from it.";
  return moment.tick < LESSON_TICKS ? "Guns fire sideways. Get an enemy into an arc, and fire when it turns gold." : "";
}

function Condition({ moment, ship }: Deck) {
  return (
    <div class="condition card" style={{ "--side": SIDE_COLOURS[ship.side] }}>
      <h3>{ship.name}</h3>
      <Bar label="Hull" share={ship.hull} />
      <Bar label="Rigging" share={ship.rigging} />
      <p>{pointOfSail(ship, moment.wind)} · {Math.round(ship.speed)} m/s</p>
    </div>
  );
}

function Fleets({ session, moment }: { session: Session; moment: Moment }) {
  const seconds = Math.ceil(((session.rules.nightfallTick - moment.tick) * TICK_MS) / 1000);
  return (
    <div class="fleets card">
      <div>
        {moment.ships.toSorted((a, b) => a.side - b.side).map((ship) => (
          <svg key={ship.slot} viewBox="-10 -10 20 20" role="img" aria-label={ship.name} data-npc={ship.npc}>
            <path
              d="M0-9Q6-2 4 8H-4Q-6-2 0-9"
              transform={`rotate(${Math.round(ship.heading)})`}
              fill={ship.struck ? "none" : SIDE_COLOURS[ship.side]}
              stroke={ship.npc || ship.struck ? SIDE_COLOURS[ship.side] : "#fff"}
            />
          </svg>
        ))}
      </div>
      <small>Nightfall in {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}</small>
    </div>
  );
}

function Signals({ session, moment, ship }: Deck) {
  const obeying = moment.ships.some((other) => other.side === ship.side && other.npc && !other.struck);
  if (!obeying) return null;
  return (
    <div class="signals" role="group" aria-label="Signals">
      <small>Signal your fleet</small>
      {SIGNALS.map((flag, index) => (
        <button aria-pressed={moment.signal === flag} onClick={() => session.send("signal", flag)}>
          <kbd>{index + 1}</kbd> {flag}
        </button>
      ))}
    </div>
  );
}

function Helm({ controls, ship }: Deck) {
  const spoke = (direction: number, label: string, arrow: string, key: string) => (
    <button
      class="big"
      aria-label={label}
      aria-pressed={controls.helm.value === direction}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        controls.hold(label, direction);
      }}
      onLostPointerCapture={() => controls.hold(label, 0)}
      onContextMenu={(event) => event.preventDefault()}
    >
      <svg viewBox="0 0 20 20"><path d={arrow} /></svg>
      <kbd>{key}</kbd>
    </button>
  );
  return (
    <div class="helm">
      {spoke(-1, "Turn to port", "M15 2v16L3 10z", "A")}
      <svg class="wheel" viewBox="-20 -20 40 40" aria-hidden="true" style={{ rotate: `${ship.rudder * 120}deg` }}>
        <circle r="12" />
        <path d="M0-18V18M-18 0H18M-13-13 13 13M13-13-13 13" />
      </svg>
      {spoke(1, "Turn to starboard", "M5 2v16l12-8z", "D")}
    </div>
  );
}

function Sails({ controls, ship }: Deck) {
  return (
    <div class="sails" role="group" aria-label="Sails">
      <kbd>S</kbd>
      {SAILS.map((name, sail) => (
        <button aria-pressed={ship.sail === sail} onClick={() => controls.setSail(sail)}>{name}</button>
      ))}
      <kbd>W</kbd>
    </div>
  );
}

function Guns({ session, controls, moment, ship }: Deck) {
  return (
    <div class="guns">
      {BATTERIES.map((name, battery) => {
        const loaded = ship.loaded[battery] === 1;
        return (
          <button
            class={loaded && bears(ship, battery, moment, session.rules) ? "big primary" : "big"}
            style={{ "--share": `${Math.floor(ship.loaded[battery] * 100)}%` }}
            aria-label={`Fire to ${name}`}
            aria-disabled={!loaded}
            onPointerDown={() => controls.fire(battery)}
            onClick={({ detail }) => detail === 0 && controls.fire(battery)} // With no pointer, as by Enter.
          >
            <b>{loaded ? "Fire" : "Loading"}</b>
            <small>{battery ? "right" : "left"} side</small>
            <kbd>{"QE"[battery]}</kbd>
          </button>
        );
      })}
      <small><kbd>Space</kbd> fires whichever bears</small>
    </div>
  );
}
