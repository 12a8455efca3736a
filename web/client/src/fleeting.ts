const STALL_MS = 500;

/** Drops the events that only draw something passing, whenever nobody would see them drawn. */
export class FleetingFilter {
  readonly #fleeting: ReadonlySet<string>;
  #drawnAt: number | undefined;

  constructor(fleetingKinds: Iterable<string>) {
    this.#fleeting = new Set(fleetingKinds);
  }

  /** If the page has a render loop, call this from it for every picture drawn. */
  drew(): void {
    this.#drawnAt = performance.now();
  }

  /** False while the tab is hidden or the scene has stalled: apply events, but animate none. */
  get showing(): boolean {
    const hasStalled = this.#drawnAt !== undefined && performance.now() - this.#drawnAt >= STALL_MS;
    return !hasStalled && !globalThis.document?.hidden;
  }

  /** The events to apply: all of them while showing, and otherwise only the lasting ones. */
  keep<E extends readonly [string, ...unknown[]]>(events: readonly E[]): readonly E[] {
    return this.showing ? events : events.filter(([kind]) => !this.#fleeting.has(kind));
  }
}
