import { backdrop } from "../art/backdrop";
import { monsterArt } from "../art/monsters";
import { padlock } from "../art/props";
import { byId, catalog, type GameMap, type Zone } from "../catalog";
import { huntIn, travelling } from "../hunting";
import { chosenZone, feed, hero } from "../state";
import { figure } from "../words";
import { Act } from "./Act";
import { Picture } from "./parts";

export const zonesOf = (map: GameMap) => catalog.zones.filter((zone) => zone.map === map.id);

export function MapBanner({
  map,
  open,
  locked,
  onClick,
}: {
  map: GameMap;
  open: boolean;
  locked?: boolean;
  onClick(): void;
}) {
  const zones = zonesOf(map);
  return (
    <button class="banner" aria-pressed={open} onClick={onClick}>
      <Picture art={backdrop(map, zones[0].index)} width={340} />
      <b>{map.name}</b>
      <small>
        {locked && <Picture art={padlock} width={18} />}Level {zones[0].level}–{zones.at(-1)!.level}
      </small>
    </button>
  );
}

export const playableMaps = () => catalog.maps.filter((map) => zonesOf(map).length);

export function Atlas() {
  const openMap = byId(catalog.zones, chosenZone.value).map;
  const isUnlocked = (zone: Zone) => hero.value!.zones.includes(zone.id);
  return (
    <ul class="stack">
      {playableMaps().map((map) => {
        const zones = zonesOf(map);
        const best = zones.findLast(isUnlocked);
        return (
          <li key={map.id}>
            <MapBanner
              map={map}
              open={map.id === openMap}
              locked={!best}
              onClick={() => (chosenZone.value = (best ?? zones[0]).id)}
            />
            {map.id === openMap && (
              <ul class="zones">
                {zones.map((zone) => (
                  <ZoneRow key={zone.id} zone={zone} unlocked={isUnlocked(zone)} />
                ))}
              </ul>
            )}
          </li>
        );
      })}
    </ul>
  );
}

function ZoneRow({ zone, unlocked }: { zone: Zone; unlocked: boolean }) {
  const chosen = zone.id === chosenZone.value;
  const here = zone.id === feed.value?.world.value?.zone;
  return (
    <li class={chosen ? "zone chosen" : "zone"} data-locked={!unlocked}>
      <button class="quiet" aria-expanded={chosen} onClick={() => (chosenZone.value = zone.id)}>
        <b>{zone.name}</b>
        <small>
          {!unlocked && <Picture art={padlock} width={16} />}
          {here ? "You are here" : `Level ${zone.level}`}
        </small>
      </button>
      {chosen && (
        <div class="zone-detail">
          <ul class="dwellers">
            {[...new Set([...zone.monsters, zone.boss])].map((id) => {
              const monster = byId(catalog.monsters, id);
              return (
                <li key={id}>
                  <Picture art={monsterArt(monster, id === zone.boss)} width={68} />
                  {monster.name}
                </li>
              );
            })}
          </ul>
          <p>
            About {figure(zone.gold)} gold and {figure(zone.xp)} XP a kill.{" "}
            {byId(catalog.bands, zone.band).name} gear drops here.
          </p>
          {unlocked && !here && (
            <Act class="primary" disabled={travelling.value === hero.value!.id} run={() => huntIn(zone.id)}>
              {hero.value!.roomId ? "Travel here" : "Hunt here"}
            </Act>
          )}
        </div>
      )}
    </li>
  );
}
