import { Emitter } from "./emitter.js";
import type { Failure } from "./failure.js";

/** This browser's other tabs on the same server. `change` says that one of them has changed something. */
export class Tabs extends Emitter<{ change: [what: string] }> {
  readonly #channel: BroadcastChannel | undefined;

  constructor(url: string) {
    super();
    // Node.js has channels too, but no tabs, and an open one would keep its process alive.
    if (!("addEventListener" in globalThis && "BroadcastChannel" in globalThis)) return;
    this.#channel = new BroadcastChannel(`relica ${url}`);
    this.#channel.onmessage = ({ data }) => this.emit("change", data);
  }

  tell(what: string): void {
    this.#channel?.postMessage(what);
  }

  /** Tells them unless it is refused: a change whose reply was lost may have been made. */
  async tellAfter<Result>(what: string, change: Promise<Result>): Promise<Result> {
    try {
      const result = await change;
      this.tell(what);
      return result;
    } catch (failure) {
      if (!(failure as Failure).isFinal) this.tell(what);
      throw failure;
    }
  }
}
