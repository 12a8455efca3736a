// The panels of a visitor who is watching a hunt that runs in their own browser.
import { useEffect, useState } from "preact/hooks";
import { engine } from "../../engine";
import { byId, catalog } from "../catalog";
import type { LocalFeed } from "../local-feed";
import { playOrCreate, watchLocally } from "../screens";
import { feed } from "../state";
import { MapBanner, playableMaps, zonesOf } from "./Atlas";
import { Journal } from "./Panel";
import { Bar } from "./parts";

const SPEEDS = [1, 4, 20];

export function LocalPanel() {
  const local = feed.value as LocalFeed;
  const openMap = byId(catalog.zones, local.zone).map;
  return (
    <aside class="panel card">
      <div class="panel-body stack" tabIndex={0}>
        <h2>A hunt in your browser</h2>
        <p class="hint">
          This is a real room. The server's own Python engine is playing it here, in this tab.
        </p>
        <div class="map-grid">
          {playableMaps().map((map) => (
            <MapBanner
              key={map.id}
              map={map}
              open={map.id === openMap}
              onClick={() => watchLocally(zonesOf(map).at(-1)!.id)}
            />
          ))}
        </div>
        <h3>Journal</h3>
        <Journal />
      </div>
    </aside>
  );
}

export function LocalControls() {
  const { world, speed } = feed.value as LocalFeed;
  const [loaded, setLoaded] = useState(0);
  useEffect(() => engine.onProgress(({ fraction }) => setLoaded(Math.round(fraction * 100))), []);
  if (!world.value) {
    return (
      <div class="card loading stack" role="status">
        <h2>Waking Python in your browser…</h2>
        <Bar kind="xp" name="Loaded" value={loaded} most={100} />
      </div>
    );
  }
  return (
    <div class="actions card spread">
      <div class="row" role="group" aria-label="Speed">
        Speed
        {SPEEDS.map((n) => (
          <button key={n} aria-pressed={speed.value === n} onClick={() => (speed.value = n)}>
            ×{n}
          </button>
        ))}
      </div>
      <button class="primary" onClick={playOrCreate}>
        Play it yourself
      </button>
    </div>
  );
}
