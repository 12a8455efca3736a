import { computed, effect, untracked } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { byId, byIndex, catalog } from "../catalog";
import type { HuntScene } from "../scene/scene";
import {
  chosenClass,
  chosenZone,
  complain,
  feed,
  hero,
  screen,
  serverFeed,
  ticksUntil,
} from "../state";
import { countdown, figure, statsText } from "../words";
import { type FighterRow, type MonsterRow, statusesOf, stillWorld, type World } from "../world";
import { GiftArrival } from "./Gifts";
import { Bar } from "./parts";

const RECONNECTING = "Reconnecting. The hunt goes on, and nothing is lost.";
const TROUBLE = {
  restarting: ["The server is restarting", RECONNECTING],
  lost: ["Connection lost", RECONNECTING],
  catching_up: ["Catching up", "The time that you were away is being played. One moment."],
  paused: ["This hunt is paused", "The game needs a repair. You will get all the time you miss."],
};

const heroClass = computed(() => hero.value?.class);

/** The room's world, or else a still scene that suits the screen. */
const shownWorld = computed<World>(() => {
  const live = feed.value?.world.value;
  if (live) return live;
  const firstZone = catalog.zones[0].id;
  if (screen.value === "create") return stillWorld(firstZone, [chosenClass.value]);
  if (screen.value === "play") return stillWorld(chosenZone.value, [heroClass.value!]);
  const party = catalog.classes.slice(0, 4).map(({ id }) => id);
  return stillWorld(firstZone, party, byId(catalog.weather, "starfall").index);
});

function drive(scene: HuntScene): void {
  effect(() => {
    const current = feed.value;
    scene.reset();
    untracked(() => scene.show(shownWorld.value, serverFeed.value?.heroId));
    return current?.events.subscribe((events) => scene.animate(events));
  });
  effect(() => scene.show(shownWorld.value, serverFeed.value?.heroId));
}

/** Mounted once, for every screen. Phaser loads after the interface, which works without it. */
export function Stage() {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    Promise.all([import("../scene/scene"), document.fonts.load('1em "Lilita One"')])
      .then(([{ startScene }]) => startScene(canvas.current!))
      .then(drive, complain);
  }, []);
  return (
    <>
      <div class="stage">
        <canvas
          ref={canvas}
          role="img"
          aria-label="The portal, with the heroes and the monster before it"
        />
        <Overlay />
      </div>
      <Forecast />
    </>
  );
}

function Overlay() {
  const world = shownWorld.value;
  const trouble = serverFeed.value?.trouble.value ?? serverFeed.value?.holdUp.value;
  if (!world.monster && screen.value !== "play") return null;
  const zone = byId(catalog.zones, world.zone);
  return (
    <>
      <div class="place">
        <h2>{zone.name}</h2>
        {world.monster ? <Forecast /> : <p>{byId(catalog.maps, zone.map).name}</p>}
      </div>
      {world.monster && <Foe row={world.monster} />}
      {world.bossTick > 0 && (
        <Omen name={byId(catalog.monsters, zone.boss).name} tick={world.bossTick} />
      )}
      {screen.value === "play" && <GiftArrival />}
      {trouble && (
        <div class={`trouble ${trouble}`} role="alert">
          <h2>{TROUBLE[trouble][0]}</h2>
          <p>{TROUBLE[trouble][1]}</p>
        </div>
      )}
    </>
  );
}

/** Over a large stage, and beneath a small one, where it would hide the party. */
function Forecast() {
  const world = shownWorld.value;
  if (!world.monster) return null;
  const { name, colour, heroes, monsters } = byIndex(catalog.weather, world.weather);
  const effects = Object.entries({ Heroes: heroes, Monsters: monsters })
    .filter(([, stats]) => statsText(stats))
    .map(([side, stats]) => `${side}: ${statsText(stats)}`);
  return (
    <div class="forecast" role="group" aria-label="Weather">
      <p>
        <b class="dot" style={{ background: colour }} />
        {name}
      </p>
      <div>
        {(effects.length ? effects : ["No effect on the fight"]).map((text) => (
          <small key={text}>{text}</small>
        ))}
      </div>
    </div>
  );
}

function Foe({ row }: { row: MonsterRow }) {
  const { name } = byIndex(catalog.monsters, row.kind);
  return (
    <div class={row.slamTick ? "foe-plate boss" : "foe-plate"}>
      <h3>
        {row.slamTick > 0 && <em>Mini-boss</em>}
        {name}
      </h3>
      <Bar
        key={row.kills}
        kind="foe"
        name={`${name}'s health`}
        value={row.hp}
        most={row.health}
        barrier={row.barrier}
      >
        {figure(row.hp)} / {figure(row.health)}
      </Bar>
      <Statuses row={row} />
    </div>
  );
}

function Omen({ name, tick }: { name: string; tick: number }) {
  const left = ticksUntil(tick);
  return (
    <p class="omen">
      <span role="status">{name} is coming</span> <b>{left ? countdown(left) : "next"}</b>
    </p>
  );
}

export function Statuses({ row }: { row: FighterRow }) {
  return (
    <ul class="statuses">
      {statusesOf(row).map(({ id, name, colour }) => (
        <li key={id} style={{ "--tone": colour }}>
          {name}
        </li>
      ))}
    </ul>
  );
}
