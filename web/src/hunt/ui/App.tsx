import { useEffect, useRef } from "preact/hooks";
import { resume, startCreating } from "../account";
import type { Hero } from "../api";
import { heroFace } from "../art/heroes";
import { byId, catalog } from "../catalog";
import { showLanding, watchLocally } from "../hunting";
import { attempt, dialog, hero, myRow, notice, screen, user } from "../state";
import { figure } from "../words";
import { Actions } from "./Actions";
import { zonesOf } from "./Atlas";
import { ClassSummary, Create } from "./Create";
import { Dialogs } from "./Dialogs";
import { Panel } from "./Panel";
import { Bar, Gold, Picture } from "./parts";
import { Party } from "./Party";
import { Stage } from "./Stage";
import { FriendPanel, LocalControls, LocalPanel } from "./Watching";

const PANELS = {
  landing: Landing,
  create: Create,
  play: Panel,
  friend: FriendPanel,
  local: LocalPanel,
};
const CONTROLS = {
  landing: null,
  create: ClassSummary,
  play: Actions,
  friend: null,
  local: LocalControls,
};

export function App() {
  const current = screen.value;
  const [Side, Controls] = [PANELS[current], CONTROLS[current]];
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    // The button that led here is gone, so the keyboard starts again from the top of the screen.
    if (document.activeElement === document.body) main.current!.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [current]);
  return (
    <div class={`app on-${current}`}>
      <Header />
      <main ref={main} tabIndex={-1}>
        <div class="field-of-play">
          <Stage />
          <Party />
          {Controls && <Controls />}
        </div>
        <Side />
      </main>
      <Dialogs />
      <Notice />
    </div>
  );
}

function Notice() {
  const shown = notice.value;
  return (
    <div class="notices" role="status">
      {shown && <p class={shown.bad ? "notice bad" : "notice"}>{shown.text}</p>}
    </div>
  );
}

function Header() {
  if (screen.value === "landing") return null;
  const mine = screen.value === "play" && hero.value;
  return (
    <header>
      <button class="logo quiet" title="Back to the title" onClick={showLanding}>
        The Hunt
      </button>
      {mine && <HeroSummary mine={mine} />}
      <nav class="row" aria-label="Account">
        {mine && user.value?.anonymous && (
          <button class="quiet wide-only" onClick={() => (dialog.value = "register")}>
            Register
          </button>
        )}
        {hero.value ? (
          <button onClick={() => (dialog.value = "heroes")}>Heroes</button>
        ) : (
          !user.value && <SignIn />
        )}
      </nav>
    </header>
  );
}

const SignIn = () => <button onClick={() => (dialog.value = "signIn")}>Sign in</button>;

function HeroSummary({ mine }: { mine: Hero }) {
  const { level, xp } = myRow.value ?? mine;
  const heroClass = byId(catalog.classes, mine.class);
  const [from, to] = [catalog.levelXp[level - 1], catalog.levelXp[level]];
  return (
    <div class="summary" style={{ "--tone": heroClass.colour }}>
      <Picture class="face" art={heroFace(heroClass)} width={40} />
      <h1>
        <bdi>{mine.name}</bdi> <small>Level {level}</small>
      </h1>
      <Bar
        key={level}
        kind="xp"
        name="Experience"
        value={to ? xp - from : 1}
        most={to ? to - from : 1}
      >
        {to ? `${figure(xp - from)} / ${figure(to - from)} XP` : "Highest level"}
      </Bar>
      <Gold amount={mine.gold} />
    </div>
  );
}

function Landing() {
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
          <button class="primary big" onClick={() => (mine ? attempt(resume) : startCreating())}>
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
        {!user.value && (
          <p class="account">
            No account needed.
            <button class="link" onClick={() => (dialog.value = "signIn")}>
              Sign in
            </button>{" "}
            or
            <button class="link" onClick={() => (dialog.value = "register")}>
              register
            </button>
          </p>
        )}
      </section>
      <footer>
        <p>
          {catalog.classes.length} classes · {catalog.zones.length} zones ·{" "}
          {figure(catalog.itemCount)} items
        </p>
        <nav aria-label="More on this server">
          Also here: <a href="naval">Naval</a> <a href="lanes">Lanes</a>{" "}
          <a href="probe">Determinism probe</a>
        </nav>
      </footer>
    </>
  );
}
