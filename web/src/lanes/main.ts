import "@fontsource/lilita-one/latin-400.css";
import "@fontsource/nunito/latin-700.css";
import "./style.css";

import { type Connection, Failure, withBackoff } from "relica-client";

import { engine } from "../engine";
import { sentenceAbout } from "../engine/words";
import { relica } from "../relica";
import { playAlone } from "./alone";
import { Hud, element, write } from "./hud";
import { type Audience, type Ending, GLUE, type Match, type Rules } from "./model";
import { playOnline } from "./online";
import { Playhead } from "./playhead";
import { recordedEnding, recordingUrl, verdictOf } from "./result";
import { Stage } from "./stage";

const NOTICE_MS = 8000;
const GONE = "That match has begun without you, or was called off.";

/** What a reload must know besides the address. It is kept in `history.state`. */
interface Visit {
  isQuick?: boolean;
  /** Set once the match has begun. */
  side?: number;
}

const page = document.body.dataset;
let stage = new Stage(element("field"));
let match: Match | undefined;
let redraw = () => stage.drawParade();
let noticeTimer: number | undefined;
let trouble = "";

const visit = (): Visit => history.state ?? {};
const linkedMatch = () => new URLSearchParams(location.search).get("match");

function notice(text: string): void {
  write(element("notice"), trouble || text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write(element("notice"), trouble), NOTICE_MS);
}

function troubled(text: string): void {
  if (text === trouble) return;
  trouble = text;
  notice("");
}

/** A match that has gone may have left a recording. */
async function failed(error: unknown): Promise<void> {
  const [failure, roomId] = [Failure.of(error), linkedMatch()];
  const ending = failure.reason === "gone" && roomId && (await recordedEnding(roomId).catch(() => undefined));
  troubled("");
  if (ending) {
    showEnding(ending, visit().side);
    return offerRecording(recordingUrl(roomId));
  }
  write(element("failure"), failure.reason === "gone" ? GONE : sentenceAbout(failure));
  page.screen = "failed";
}

/** A page plays one match, and the next starts from a fresh one. */
function leave(): void {
  location.replace(location.pathname);
}

function showEnding(ending: Ending, side: number | undefined): void {
  const [verdict, reason] = verdictOf(ending, side);
  write(element("verdict"), verdict);
  write(element("reason"), reason);
  write(element("proof"), `Tick ${ending.tick}${ending.checksum ? ` · checksum ${ending.checksum}` : ""}`);
  notice("");
  document.querySelector("header")!.hidden = !ending.checksum; // Its figures would be stale, or blank.
  page.screen = "over";
}

function offerRecording(href: string): void {
  Object.assign(element("recording"), { href, download: "lanes.json", hidden: false });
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
      history.replaceState({ side }, "");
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
    recorded: offerRecording,
    notice,
    troubled,
    failed,
  };
}

const load = async () => watch(await engine.call<Rules>(`${GLUE}:describe`));
const quickMatch = () => relica.client.joinOrCreate("lanes");
/** A quick match holds no place for someone who is away, so they wait in another. */
const options = { afresh: () => (visit().isQuick ? quickMatch() : undefined) };

function begin(play: () => Promise<unknown>): void {
  page.screen = "joining";
  play().catch(failed);
}

/** Python comes first, so that a match never starts on a player who is still loading. */
async function join(how: typeof quickMatch, isQuick = false): Promise<void> {
  const audience = await load();
  const room = await withBackoff(() => relica.join(how, options), { onRetry: ({ message }) => notice(message) });
  history.replaceState({ isQuick }, "");
  wait(room, Promise.resolve(audience));
}

/** A seat is held only for a while, so it is taken back before Python is loaded. */
async function follow(roomId: string): Promise<void> {
  const room = await withBackoff(() => relica.resume(roomId, options));
  if (room) wait(room, load());
  else if (visit().isQuick) await join(quickMatch, true);
  else if (visit().side !== undefined) throw new Failure("gone");
  else await join(() => relica.client.joinById(roomId));
}

function wait(room: Connection, loaded: Promise<Audience>): void {
  function showLink(): void {
    history.replaceState(visit(), "", `?match=${room.roomId}`);
    element<HTMLInputElement>("link").value = location.href;
  }
  loaded.then(() => (page.screen = "waiting"), failed);
  match = playOnline(room, loaded, failed);
  showLink();
  room.on("rejoin", showLink);
  element("add-bot").onclick = () => room.send("add_bots");
  element("cancel").onclick = () => room.close().then(leave);
}

element("alone").onclick = () => begin(async () => (match = await playAlone(engine, await load(), () => document.hidden)));
element("quick").onclick = () => begin(() => join(quickMatch, true));
element("invite").onclick = () => begin(() => join(() => relica.client.create("lanes", { private: true })));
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
relica.account.recall().catch(() => {});
const invitation = linkedMatch();
if (invitation) begin(() => follow(invitation));
else engine.start().catch((error) => notice(sentenceAbout(error)));
