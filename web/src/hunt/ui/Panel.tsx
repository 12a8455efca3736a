import * as props from "../art/props";
import { unseenFinds } from "../bag";
import { feed, hero, PANELS, panel } from "../state";
import { Atlas } from "./Atlas";
import { Bag } from "./Bag";
import { Leaderboard } from "./Leaderboard";
import { Picture } from "./parts";
import { Shop } from "./Shop";
import { freePoints, Talents } from "./Talents";

export function Journal() {
  const lines = feed.value?.journal.value ?? [];
  if (!lines.length)
    return <p class="hint">Kills, finds and falls are written here as they happen.</p>;
  return (
    <ol class="journal" aria-label="Journal">
      {lines.map(({ seq, text, colour }) => (
        <li key={seq} style={{ "--tone": colour }}>
          {text}
        </li>
      ))}
    </ol>
  );
}

/** In the order of `PANELS`. */
const TABS = [
  { name: "Map", art: props.compass, Body: Atlas },
  { name: "Gear", art: props.gear("armour", "#9db8e8"), Body: Bag, badge: () => unseenFinds.value },
  { name: "Talents", art: props.star, Body: Talents, badge: () => freePoints(hero.value!) },
  { name: "Shop", art: props.flask("#e8455a"), Body: Shop },
  { name: "Ranks", art: props.trophy, Body: Leaderboard },
  { name: "Journal", art: props.scroll, Body: Journal },
];

export function Panel() {
  const current = PANELS.indexOf(panel.value);
  const setCurrent = (n: number) => (panel.value = PANELS[n]);
  const { name, Body } = TABS[current];
  const onKeyDown = (event: KeyboardEvent) => {
    const wanted = { ArrowRight: current + 1, ArrowLeft: current - 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const next = (wanted + TABS.length) % TABS.length;
    setCurrent(next);
    ((event.currentTarget as HTMLElement).children[next] as HTMLElement).focus();
  };
  return (
    <aside class="panel card">
      <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
        {TABS.map((tab, n) => {
          const badge = tab.badge?.() ?? 0;
          return (
            <button
              key={tab.name}
              class="quiet"
              role="tab"
              aria-selected={n === current}
              tabIndex={n === current ? 0 : -1}
              onClick={() => setCurrent(n)}
            >
              <Picture art={tab.art} width={30} />
              {tab.name}
              {badge > 0 && <b class="badge">{badge > 99 ? "99+" : badge}</b>}
            </button>
          );
        })}
      </div>
      <div key={name} class="panel-body" role="tabpanel" aria-label={name} tabIndex={0}>
        <Body key={hero.value!.id} />
      </div>
    </aside>
  );
}
