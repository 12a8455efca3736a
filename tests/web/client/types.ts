// It is only compiled. Each mistake below must be one that the package's types catch.

import { Relica } from "relica-client";

interface Hunt {
  commands: { drink: { potion: string }; rest: undefined };
  replies: { drink: { left: number } };
  incoming: { news: string };
  events: ["hit", number, number, damage: number] | ["say", number, number, text: string];
  rows: { hero: [hp: number, name: string]; weather: [kind: string] };
}

const relica = new Relica();
const hunt = await relica.durable<Hunt>("hunt");
const battle = await relica.enter<Hunt>("id");

(await hunt.command("drink", { potion: "red" })).left.toFixed();
await hunt.command("leave");
battle.send("claim", "0");
battle.send("rest");
hunt.onEvent("say", (event) => event[3].trim());
hunt.onMessage("news", (news) => news.trim());
hunt.on("view", (view) => view.get("hero")?.[1].trim());
// @ts-expect-error
await hunt.command("drnik", { potion: "red" });
// @ts-expect-error
await hunt.command("drink");
// @ts-expect-error
(await hunt.command("drink", { potion: "red" })).right;
// @ts-expect-error
battle.send("claim", 0);
// @ts-expect-error
hunt.onEvent("hit", (event) => event[3].trim());
// @ts-expect-error
hunt.onMessage("news", (news) => news.toFixed());
// @ts-expect-error
hunt.view.get("weather")?.[1];
// @ts-expect-error
hunt.on("lobby", () => {});
