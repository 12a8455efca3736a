// Plays through the client package. Each marked line must be refused.
import { type DurableConnection, Relica } from "./client/index.js";
import type { DeepMineTypes } from "./deepmine.js";

export async function play(url: string) {
  const relica = new Relica(url);
  await relica.client.auth.signInAnonymously();
  const mine = await relica.durable<DeepMineTypes>("deep mine");
  const found = new Promise<DeepMineTypes["events"]>((resolve) => mine.onEvent("found", resolve));
  const deeper = new Promise((resolve) => mine.on("view", (view) => view.get("north")?.[0] && resolve(view)));
  await mine.command("dig", {});
  const [, , , tick, finds, after] = await found;
  await deeper;
  const seen = {
    tick,
    finds: finds.map((find) => (find.kind === "gem" ? find.facets[0] : find.bones[1])),
    metres: after?.metres.valueOf(),
    north: mine.view.get("north"),
  };
  await mine.close();
  return seen;
}

export function mistakes(mine: DurableConnection<DeepMineTypes>) {
  mine.command("rest");
  // @ts-expect-error
  mine.command("dig", { metres: "3" });
  // @ts-expect-error
  mine.onEvent("lost", () => {});
  // @ts-expect-error
  mine.view.get("east");
  // @ts-expect-error
  mine.view.get("north")?.[1].toFixed();
}
