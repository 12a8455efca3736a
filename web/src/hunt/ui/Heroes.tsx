import { useEffect } from "preact/hooks";
import { deleteHero, heroes, loadHeroes } from "../account";
import type { Hero } from "../api";
import { playAs, showLanding, startCreating } from "../screens";
import { closeDialog, complain, hero } from "../state";
import { Act } from "./Act";
import { HeroLine } from "./HeroLine";
import { Modal } from "./parts";

/** The account's heroes as last known, and then afresh. */
export function useHeroes(): Hero[] {
  const refresh = (): void => void loadHeroes().catch((error) => complain(error, refresh));
  useEffect(refresh, []);
  return heroes.value;
}

export const HeroLabel = ({ of }: { of: Hero }) => (
  <HeroLine card={of} note={of.status === "town" ? "in town" : of.status} />
);

export function Heroes() {
  return (
    <Modal title="Your heroes" onClose={closeDialog}>
      <div class="stack">
        <ul class="stack">
          {useHeroes().map((each) => (
            <li key={each.id} class="roster">
              <button class="entry" aria-pressed={each.id === hero.value?.id} onClick={() => playAs(each)}>
                <HeroLabel of={each} />
              </button>
              <Act class="quiet" aria-label={`Delete ${each.name}`} run={() => deleteHero(each)}>
                Delete
              </Act>
            </li>
          ))}
        </ul>
        <button class="primary" onClick={() => startCreating()}>
          New hero
        </button>
        <button class="quiet" onClick={showLanding}>
          More games
        </button>
      </div>
    </Modal>
  );
}
