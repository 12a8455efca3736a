import { ignoreDoubleClicks, Relica, withBackoff } from "relica-client";

const STATUS = { online: "", restarting: "The server is restarting…", lost: "Reconnecting…", ended: "" };
const HOLD_UP = { paused: "The mine is paused. Nothing is lost.", catching_up: "Catching up…" };

const element = (id) => document.getElementById(id);
const show = (id, value) => (element(id).textContent = value.toLocaleString());
const complain = (failure) => show("notice", failure.message);

ignoreDoubleClicks();
const relica = new Relica();
relica.account.on("lost", () => location.reload());
relica.pending.on("change", () => (element("slow").hidden = !relica.pending.isSlow));
let [latestAsked, latestShown] = [0, 0];

/** Gold and gems belong to the player, not to the room, so they come from a route. */
async function showPurse() {
  const asked = ++latestAsked;
  const me = await relica.get("/api/me");
  if (asked < latestShown) return; // A later reply has overtaken it.
  latestShown = asked;
  show("gold", me.gold);
  show("gems", me.gems.length);
  show("buy", `Buy a pick for ${me.pickPrice} gold`);
}

function showStrike(gold) {
  element("pick").animate({ rotate: ["0deg", "60deg", "0deg"] }, 300);
  const label = element("pit").appendChild(document.createElement("b"));
  label.textContent = `+${gold}`;
  label.animate({ translate: "0 -3em", opacity: 0 }, 1200).onfinish = () => label.remove();
}

async function play() {
  await withBackoff(() => relica.account.recallOrBecomeGuest(), { onRetry: complain });
  const mine = await withBackoff(() => relica.durable("mine"), { onRetry: complain });
  const refresh = () => showPurse().catch(() => {}); // If the server is away, `status` says so.

  mine.on("view", (view) => show("picks", view.get("mine")[0]));
  mine.on("events", refresh);
  mine.onEvent("gold", ([, , , , gold]) => mine.fleeting.showing && showStrike(gold));
  mine.onEvent("gem", ([, , , , carats]) => show("notice", `You found a gem of ${carats} carats.`));
  mine.on("status", (status) => show("notice", STATUS[status]));
  mine.on("holdUp", (holdUp) => show("notice", HOLD_UP[holdUp?.state] ?? ""));
  mine.on("rejoin", refresh);
  relica.tabs.on("change", refresh);
  mine.on("error", complain);
  mine.on("end", () => show("notice", "The mine has closed. Reload the page to start again."));

  // A command is sent until it is answered, and is carried out only once, whatever is clicked meanwhile.
  const buy = () => mine.command("buy_pick").then(() => show("notice", "You bought a pick."), complain);
  element("buy").onclick = () => relica.pending.once("buy", buy).then(refresh);
  element("buy").disabled = false;
  show("notice", "");
  await refresh();
}

play().catch(complain);
