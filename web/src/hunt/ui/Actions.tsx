import { useMemo } from "preact/hooks";
import { oncePerClick } from "relica-client";
import * as props from "../art/props";
import { byId, catalog, type Potion } from "../catalog";
import { goToTown, huntIn } from "../hunting";
import type { ServerFeed } from "../server-feed";
import { chosenZone, dialog, hero, myRow, serverFeed, ticksUntil } from "../state";
import { countdown, counted } from "../words";
import { type HeroRow, readPairs, SEATS } from "../world";
import { Picture } from "./parts";
import { potionText } from "./Shop";

export function Actions() {
  const [seated, row] = [serverFeed.value, myRow.value];
  if (!seated) return <Town />;
  if (!row) return null;
  const [belt, drunk] = [readPairs(row.belt), readPairs(row.drunk)];
  const held = catalog.potions.filter(({ index }) => belt.has(index) || drunk.has(index));
  return (
    <fieldset class="actions card" aria-label="Actions" disabled={seated.trouble.value !== null}>
      {row.status === "camped" && (
        <button class="primary" onClick={() => seated.send("rejoin")}>
          Rejoin the fight
        </button>
      )}
      {held.map((potion) => (
        <Drink
          key={potion.id}
          seated={seated}
          potion={potion}
          count={belt.get(potion.index) ?? 0}
          untilTick={drunk.get(potion.index)}
        />
      ))}
      <button
        class={row.chests ? "tool ready" : "tool"}
        disabled={!row.chests}
        onClick={() => seated.send("chest", { all: true })}
      >
        <Picture art={props.chest} width={34} />
        {row.chests ? `Open ${counted(row.chests, "chest")}` : "No chests"}
      </button>
      <StandingOrder seated={seated} row={row} />
      {seated.world.value?.heroes.length === SEATS.length && (
        <button onClick={() => (dialog.value = "invite")}>Share</button>
      )}
      <button onClick={goToTown}>Leave</button>
    </fieldset>
  );
}

function Drink({
  seated,
  potion,
  count,
  untilTick,
}: {
  seated: ServerFeed;
  potion: Potion;
  count: number;
  untilTick?: number;
}) {
  const drink = useMemo(
    () => oncePerClick(() => seated.send("potion", { potion: potion.id })),
    [seated, potion.id],
  );
  return (
    <button
      class="tool"
      aria-label={`Drink ${potion.name}, ${count} left`}
      title={`${potion.name}: ${potionText(potion)}`}
      onClick={drink}
    >
      <Picture art={props.flask(potion.colour)} width={34} />
      <span>
        Drink ×{count}
        <small>{untilTick ? countdown(ticksUntil(untilTick)) : potion.name}</small>
      </span>
    </button>
  );
}

function StandingOrder({ seated, row }: { seated: ServerFeed; row: HeroRow }) {
  return (
    <button
      class="switch quiet"
      role="switch"
      aria-checked={row.auto > 0}
      onClick={() => seated.send("rejoin", { auto: !row.auto })}
    >
      <i />
      <span>
        Hunt all night<small>Break camp once rested</small>
      </span>
    </button>
  );
}

function Town() {
  const zone = byId(catalog.zones, chosenZone.value);
  const unlocked = hero.value!.zones.includes(zone.id);
  return (
    <div class="town card">
      <div>
        <h2>{unlocked ? "The portal is ready" : `${zone.name} opens at level ${zone.level}`}</h2>
        <p>Your hero fights alone or with others, and keeps at it after you close this tab.</p>
      </div>
      <button class="primary big" disabled={!unlocked} onClick={() => huntIn(zone.id)}>
        Start the hunt
      </button>
    </div>
  );
}
