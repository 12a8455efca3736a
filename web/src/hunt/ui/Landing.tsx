import { catalog } from "../catalog";
import { playOrCreate, watchLocally } from "../screens";
import { hero } from "../state";
import { figure } from "../words";
import { zonesOf } from "./Atlas";

const GAMES = [
  { path: "naval", name: "Naval", pitch: "A battle under sail" },
  { path: "lanes", name: "Lanes", pitch: "A duel for two" },
];

export function Landing() {
  const mine = hero.value;
  return (
    <>
      <section class="title">
        <p class="brand">Relica presents</p>
        <h1>The Hunt</h1>
        <p class="pitch">
          Build a hero, open a portal and walk away. The fight goes on with the tab closed.
        </p>
        <div class="row">
          <button class="primary big" onClick={playOrCreate}>
            {mine ? (
              <span>
                Continue as <bdi>{mine.name}</bdi>
              </span>
            ) : (
              "Play now"
            )}
          </button>
          <button class="big" onClick={() => watchLocally(zonesOf(catalog.maps[0]).at(-1)!.id)}>
            Watch a hunt
          </button>
        </div>
      </section>
      <footer>
        <p>
          {catalog.classes.length} classes · {catalog.zones.length} zones ·{" "}
          {figure(catalog.itemCount)} items{!mine && " · No account needed"}
        </p>
        <a href="probe">Determinism probe</a>
      </footer>
    </>
  );
}

export function Games() {
  return (
    <nav class="games row" aria-label="More games">
      {GAMES.map(({ path, name, pitch }) => (
        <a key={path} class="card" href={path}>
          {name} <small>{pitch}</small>
        </a>
      ))}
    </nav>
  );
}
