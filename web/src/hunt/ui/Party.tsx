import { heroFace } from "../art/heroes";
import { byId, catalog } from "../catalog";
import { dialog, feed, myRow, ticksUntil } from "../state";
import { countdown, figure } from "../words";
import { type HeroRow, SEATS } from "../world";
import { Bar, Picture } from "./parts";
import { Statuses } from "./Stage";

export function Party() {
  const heroes = feed.value?.world.value?.heroes;
  if (!heroes) return null;
  return (
    <ul class="party" aria-label="Party">
      {heroes.map((row) => (
        <Member key={row.id} row={row} />
      ))}
      {myRow.value && heroes.length < SEATS.length && (
        <li class="vacancy" style={{ "--seats": SEATS.length - heroes.length }}>
          <button class="quiet" onClick={() => (dialog.value = "invite")}>
            + Invite a friend
          </button>
        </li>
      )}
    </ul>
  );
}

function Member({ row }: { row: HeroRow }) {
  const heroClass = byId(catalog.classes, row.class);
  return (
    <li
      class={`member card ${row.status}`}
      data-mine={row.id === myRow.value?.id}
      style={{ "--tone": heroClass.colour }}
    >
      <Picture class="face" art={heroFace(heroClass)} width={40} />
      <div class="who">
        <bdi>{row.name}</bdi>
        <small>
          Lv {row.level} {heroClass.name}
        </small>
      </div>
      <Bar kind="health" name="Health" value={row.hp} most={row.health} barrier={row.barrier}>
        {row.status === "resting"
          ? `Fallen, back in ${countdown(ticksUntil(row.untilTick))}`
          : `${figure(row.hp)} / ${figure(row.health)}`}
      </Bar>
      <Stamina row={row} />
      <Statuses row={row} />
    </li>
  );
}

/** In camp the bar shows how far the camp's clock has run. */
function Stamina({ row }: { row: HeroRow }) {
  const { load_swings: load, camp_ticks_per_swing: pace } = catalog.rules;
  if (row.status !== "camped") {
    return (
      <Bar kind="stamina" name="Stamina" value={row.stamina} most={load}>
        {figure(row.stamina)} swings left
      </Bar>
    );
  }
  const left = Math.round(ticksUntil(row.untilTick));
  return (
    <Bar kind="stamina" name="Rest" value={load * pace - left} most={load * pace}>
      {left ? `Camped, full in ${countdown(left)}` : "Fully rested"}
    </Bar>
  );
}
