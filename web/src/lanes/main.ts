import "@fontsource/lilita-one/latin-400.css";
import "@fontsource/nunito/latin-700.css";
import "./style.css";

import type { Room } from "@colyseus/sdk";

import { engine } from "../engine";
import { recallUser } from "../identity";
import { playAlone } from "./alone";
import { Hud, element, write } from "./hud";
import { type Audience, type Ending, GLUE, type Match, type Rules } from "./model";
import { isGone, playOnline, ways } from "./online";
import { Playhead } from "./playhead";
import { Stage } from "./stage";

const NOTICE_MS = 8000;
const REASONS = {
  castle: ["Their castle has fallen.", "Your castle has fallen."],
  resign: ["Your rival resigned.", "You resigned."],
  leave: ["Your rival left.", "You were away too long."],
};

const page = document.body.dataset;
let stage = new Stage(element("field"));
let match: Match | undefined;
let redraw = () => stage.drawParade();
let noticeTimer: number | undefined;

function notice(text: string): void {
  write(element("notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write(element("notice"), ""), NOTICE_MS);
}

function failed(error: unknown): void {
  history.replaceState(null, "", location.pathname);
  write(element("failure"), sentence(error));
  page.screen = "failed";
}

function sentence(error: unknown): string {
  if (isGone(error)) return "That match has already begun, or is over.";
  return `Something went wrong: ${error instanceof Error ? error.message : error}.`;
}

/** A page plays one match, and the next starts from a fresh one. */
function leave(): void {
  location.replace(location.pathname);
}

function showEnding({ tick, outcome, checksum }: Ending, side: number): void {
  const lost = outcome?.winner !== `${side}`;
  const [verdict, reason] = !outcome
    ? ["No result", "The match was stopped early."]
    : outcome.winner === null
      ? ["Draw", "Both castles fell together."]
      : [lost ? "Defeat" : "Victory", REASONS[outcome.reason][Number(lost)]];
  write(element("verdict"), verdict);
  write(element("reason"), reason);
  write(element("proof"), `Tick ${tick} · checksum ${checksum}`);
  notice("");
  page.screen = "over";
}

/** Frames go into the playhead as they are played. Drawing takes them out at its own pace. */
function watch(rules: Rules): Audience {
  let hud: Hud;
  let playhead = new Playhead();
  const seat = { side: 0, rules, hitStop: (ms: number) => playhead.hitStop(ms) };
  let lastMs = 0;
  let stale = true;

  function draw(nowMs: number): void {
    const elapsedMs = nowMs - (lastMs || nowMs);
    lastMs = nowMs;
    const shown = stale || !playhead.atNewest || stage.effects.busy ? playhead.advance(elapsedMs) : undefined;
    if (shown) {
      stale = stage.effects.busy;
      stage.draw(shown.moment, shown.reached, seat, elapsedMs);
    }
    requestAnimationFrame(draw);
  }

  return {
    seated({ side, rival, speed }) {
      hud = new Hud(rules, (order) => page.screen === "playing" && match?.order(order));
      seat.side = side;
      playhead = new Playhead(speed);
      redraw = () => void (stale = true);
      write(element("rival"), rival);
      page.screen = "playing";
      notice("Pick a card to send a soldier.");
      requestAnimationFrame(draw);
    },
    played(frames) {
      const newest = frames.at(-1);
      if (!newest) return;
      playhead.push(frames);
      stale = true;
      hud.show(newest, seat.side);
      page.tick = `${newest.tick}`;
    },
    ended: (ending) => showEnding(ending, seat.side),
    recorded: (href) => Object.assign(element("recording"), { href, download: "lanes.json", hidden: false }),
    notice,
    failed,
  };
}

async function begin(play: (audience: Audience) => Promise<Match>): Promise<void> {
  page.screen = "joining";
  try {
    // Python comes first, so that a match never starts on a player who is still loading.
    match = await play(watch(await engine.call<Rules>(`${GLUE}:describe`)));
  } catch (error) {
    failed(error);
  }
}

function beginOnline(join: () => Promise<Room>): Promise<void> {
  return begin(async (audience) => {
    const online = playOnline(await join(), audience);
    history.replaceState(null, "", `?match=${online.roomId}`);
    element<HTMLInputElement>("link").value = location.href;
    element("add-bot").onclick = online.addBot;
    element("cancel").onclick = () => online.cancel().then(leave);
    page.screen = "waiting";
    return online;
  });
}

element("alone").onclick = () => begin((audience) => playAlone(engine, audience, () => document.hidden));
element("quick").onclick = () => beginOnline(ways.quick);
element("invite").onclick = () => beginOnline(ways.invite);
element("resign").onclick = () => confirm("Give up this match?") && match?.order(["resign"]);
element("copy").onclick = async () => {
  element<HTMLInputElement>("link").select();
  await navigator.clipboard?.writeText(location.href).then(() => notice("Link copied."), () => {});
};
for (const button of document.querySelectorAll<HTMLElement>(".back")) button.onclick = leave;

addEventListener("resize", () => {
  stage = new Stage(element("field"));
  redraw();
});
redraw();

engine.onProgress(({ fraction }) => {
  for (const bar of document.querySelectorAll("progress")) Object.assign(bar, { value: fraction, hidden: fraction === 1 });
});
// Lanes needs no account, but a visit should renew the token that the other games use.
recallUser().catch(() => {});
const invitation = new URLSearchParams(location.search).get("match");
if (invitation) void beginOnline(() => ways.link(invitation));
else engine.start().catch(failed);
