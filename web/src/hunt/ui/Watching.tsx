// The panels of someone who has no seat: a friend with a link, or a visitor watching a local hunt.
import { useEffect, useState } from "preact/hooks";
import { engine } from "../../engine";
import { resume, startCreating } from "../account";
import { byId, catalog } from "../catalog";
import { enterRoom, watchLocally } from "../hunting";
import type { LocalFeed } from "../local-feed";
import type { ServerFeed } from "../server-feed";
import { attempt, feed, hero, serverFeed } from "../state";
import { counted } from "../words";
import { SEATS } from "../world";
import { MapBanner, playableMaps, zonesOf } from "./Atlas";
import { Journal } from "./Panel";
import { Bar } from "./parts";

const SPEEDS = [1, 4, 20];

export function FriendPanel() {
  const watched = serverFeed.value;
  return (
    <aside class="panel card">
      <div class="panel-body stack" tabIndex={0}>
        <h2>{watched ? "You are watching a hunt" : "This hunt has ended"}</h2>
        {watched ? <JoinOffer watched={watched} /> : <p>Its heroes have gone back to town.</p>}
        {(hero.value || !watched) && (
          <button onClick={() => attempt(resume)}>
            {hero.value ? "Back to my hero" : "Back to the start"}
          </button>
        )}
        {watched && (
          <>
            <h3>Journal</h3>
            <Journal />
          </>
        )}
      </div>
    </aside>
  );
}

function JoinOffer({ watched }: { watched: ServerFeed }) {
  const [world, mine] = [watched.world.value, hero.value];
  if (!world) return null;
  const zone = byId(catalog.zones, world.zone);
  const free = SEATS.length - world.heroes.length;
  if (!free) return <p>Every seat is taken, but you can watch for as long as you like.</p>;
  if (zone.level > (mine?.level ?? 1))
    return (
      <p>
        It takes a hero of level {zone.level} to join in {zone.name}.
      </p>
    );
  if (mine?.roomId)
    return (
      <p>
        <bdi>{mine.name}</bdi> is in another hunt. Leave that one, then open this link again.
      </p>
    );
  return (
    <>
      <p>This portal has {counted(free, "free seat")}, and every companion raises the rewards.</p>
      <button
        class="primary big"
        onClick={() => (mine ? attempt(() => enterRoom(watched.roomId)) : startCreating())}
      >
        {mine ? (
          <span>
            Join as <bdi>{mine.name}</bdi>
          </span>
        ) : (
          "Build a hero and join"
        )}
      </button>
    </>
  );
}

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
      <button class="primary" onClick={() => (hero.value ? attempt(resume) : startCreating())}>
        Play it yourself
      </button>
    </div>
  );
}
