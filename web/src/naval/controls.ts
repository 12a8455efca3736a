/** Keys and buttons, as orders to one's own ship. */

import { signal } from "@preact/signals";

import { bears, clamp } from "./model";
import type { Session } from "./session";

export const BATTERIES = ["port", "starboard"];
export const SIGNALS = ["engage", "follow", "concentrate", "withdraw"];

// Physical keys, so that they sit in the same place on every layout.
const HELM_KEYS: Record<string, number> = { KeyA: -1, ArrowLeft: -1, KeyD: 1, ArrowRight: 1 };
const SAIL_KEYS: Record<string, number> = { KeyW: 1, ArrowUp: 1, KeyS: -1, ArrowDown: -1 };
const FIRE_KEYS: Record<string, number> = { KeyQ: 0, KeyE: 1 };
const SAIL_MEMORY_MS = 600;

export class Controls {
  readonly helm = signal(0);
  private readonly held = new Map<string, number>();
  private lastSail = { sail: 0, atMs: -Infinity };

  constructor(private readonly session: Session) {}

  /** Returns a function that stops listening. */
  listen(): () => void {
    const stopping = new AbortController();
    const options = { signal: stopping.signal };
    addEventListener("keydown", (event) => this.press(event), options);
    addEventListener("keyup", (event) => this.hold(event.code, 0), options);
    addEventListener("blur", () => [...this.held.keys()].forEach((key) => this.hold(key, 0)), options);
    return () => stopping.abort();
  }

  /** `source` is a key or a button. Holding both ways at once is amidships. */
  hold(source: string, direction: number): void {
    if (direction) this.held.set(source, direction);
    else this.held.delete(source);
    const helm = Math.sign([...this.held.values()].reduce((sum, each) => sum + each, 0));
    if (helm !== this.helm.value) this.session.send("helm", (this.helm.value = helm));
  }

  setSail(sail: number): void {
    this.lastSail = { sail, atMs: performance.now() };
    this.session.send("sail", sail);
  }

  fire(battery: number): void {
    if (this.ship?.loaded[battery] === 1) this.session.send("fire", BATTERIES[battery]);
  }

  private get ship() {
    return this.session.shown.value?.ships.find(({ slot }) => slot === this.session.commanded);
  }

  private press(event: KeyboardEvent): void {
    const { code } = event;
    const [ship, moment] = [this.ship, this.session.shown.value];
    if (!ship || !moment || event.ctrlKey || event.metaKey || event.altKey) return;
    if (code === "Space" || code.startsWith("Arrow")) event.preventDefault();
    if (code in HELM_KEYS) this.hold(code, HELM_KEYS[code]);
    if (event.repeat) return;
    if (code in FIRE_KEYS) this.fire(FIRE_KEYS[code]);
    if (code in SAIL_KEYS) {
      // A second press can come before the first has shown.
      const sail = performance.now() - this.lastSail.atMs < SAIL_MEMORY_MS ? this.lastSail.sail : ship.sail;
      this.setSail(clamp(sail + SAIL_KEYS[code], 0, 2));
    }
    if (code === "Space") {
      for (const battery of [0, 1]) if (bears(ship, battery, moment, this.session.rules)) this.fire(battery);
    }
    const flag = SIGNALS.find((_, index) => code === `Digit${index + 1}`);
    if (flag && moment.flagship === ship.slot) this.session.send("signal", flag);
  }
}
