import * as props from "../art/props";
import { byId, catalog, type Potion } from "../catalog";
import { goToTown, huntIn, travelling, wantsPrivate } from "../hunting";
import type { ServerFeed } from "../server-feed";
import { chosenZone, dialog, hero, myRow, serverFeed, ticksUntil } from "../state";
import { countdown, counted } from "../words";
import { type HeroRow, readPairs, SEATS } from "../world";
import { Act } from "./Act";
import { Picture } from "./parts";
import { potionText } from "./Shop";

export function Actions() {
  const [seated, row] = [serverFeed.value, myRow.value];
  const { id, roomId } = hero.value!;
  const isTravelling = travelling.value === id;
  if (!seated && (isTravelling || roomId))
    return (
      <div class="town card" role="status">
        <h2>{isTravelling ? "On the way…" : "Returning to the hunt…"}</h2>
      </div>
    );
  if (!seated) return <Town />;
  if (!row) return null;
  const [belt, drunk] = [readPairs(row.belt), readPairs(row.drunk)];
  const held = catalog.potions.filter(({ index }) => belt.has(index) || drunk.has(index));
  return (
    <fieldset class="actions card" aria-label="Actions" disabled={seated.trouble.value !== null}>
      {row.status === "camped" && (
        <Act class="primary" run={() => seated.send("rejoin")}>
          Rejoin the fight
        </Act>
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
      <Act
        class={row.chests ? "tool ready" : "tool"}
        disabled={!row.chests}
        run={() => seated.send("chest", { all: true })}
      >
        <Picture art={props.chest} width={34} />
        {row.chests ? `Open ${counted(row.chests, "chest")}` : "No chests"}
      </Act>
      <StandingOrder seated={seated} row={row} />
      {seated.world.value?.heroes.length === SEATS.length && (
        <button onClick={() => (dialog.value = "invite")}>Invite</button>
      )}
      <Act disabled={isTravelling} run={goToTown}>
        Leave
      </Act>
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
  return (
    <Act
      class="tool"
      aria-label={`Drink ${potion.name}, ${count} left`}
      title={`${potion.name}: ${potionText(potion)}`}
      run={() => seated.send("potion", { potion: potion.id })}
    >
      <Picture art={props.flask(potion.colour)} width={34} />
      <span>
        Drink ×{count}
        <small>{untilTick ? countdown(ticksUntil(untilTick)) : potion.name}</small>
      </span>
    </Act>
  );
}

function StandingOrder({ seated, row }: { seated: ServerFeed; row: HeroRow }) {
  return (
    <Act
      class="switch quiet"
      role="switch"
      aria-checked={row.auto > 0}
      run={() => seated.send("rejoin", { auto: !row.auto })}
    >
      <i />
      <span>
        Hunt all night<small>Break camp once rested</small>
      </span>
    </Act>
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
      <button
        class="switch quiet"
        role="switch"
        aria-checked={wantsPrivate.value}
        onClick={() => (wantsPrivate.value = !wantsPrivate.value)}
      >
        <i />
        <span>
          Private portal<small>Only for those you invite</small>
        </span>
      </button>
      <Act class="primary big" disabled={!unlocked} run={() => huntIn(zone.id)}>
        Start the hunt
      </Act>
    </div>
  );
}
