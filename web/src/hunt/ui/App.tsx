import { useEffect, useRef } from "preact/hooks";
import type { Hero } from "../api";
import { heroFace } from "../art/heroes";
import { byId, catalog } from "../catalog";
import { showLanding } from "../screens";
import { accountView, dialog, hero, myRow, screen, user } from "../state";
import { figure } from "../words";
import { Actions } from "./Actions";
import { ClassSummary, Create } from "./Create";
import { Dialogs } from "./Dialogs";
import { FriendPanel } from "./Friend";
import { Games, Landing } from "./Landing";
import { Notices } from "./Notices";
import { Panel } from "./Panel";
import { Bar, Gold, Picture } from "./parts";
import { Party } from "./Party";
import { Stage } from "./Stage";
import { LocalControls, LocalPanel } from "./Watching";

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
      <Notices />
    </div>
  );
}

function Header() {
  const [current, mine] = [screen.value, hero.value];
  return (
    <header>
      {current === "landing" ? (
        <Games />
      ) : (
        <button class="logo quiet" title="The title, and more games" onClick={showLanding}>
          The Hunt
        </button>
      )}
      {current === "play" && mine && <HeroSummary mine={mine} />}
      <nav class="row" aria-label="Account">
        {current !== "landing" && mine && <button onClick={() => (dialog.value = "heroes")}>Heroes</button>}
        <button onClick={() => (accountView.value = user.value ? "account" : "signIn")}>
          {user.value ? "Account" : "Sign in"}
        </button>
      </nav>
    </header>
  );
}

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
