import "./probe.css";

import { engine, serverUrl } from "../engine";

interface Probe {
  seed: number;
  ticks: number;
  hash: string;
}

const STAGES = {
  downloading: "Downloading Python…",
  starting: "Starting Python…",
  ready: "Playing the fight…",
};

function element(id: string): HTMLElement {
  return document.getElementById(id)!;
}

function conclude(
  verdict: "same" | "different" | "failed",
  headline: string,
  detail: string,
): void {
  element("progress").hidden = true;
  element("headline").textContent = headline;
  element("detail").textContent = detail;
  element("verdict").dataset.verdict = verdict;
}

async function askServer(): Promise<Probe> {
  const response = await fetch(serverUrl("api/probe"));
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response.json();
}

async function run(): Promise<void> {
  const [{ seed, ticks, hash }] = await Promise.all([askServer(), engine.start()]);
  element("server-hash").textContent = hash;
  const began = performance.now();
  const ours = await engine.call<string>("relica.games.hunt:probe", seed, ticks, "reference");
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  element("browser-hash").textContent = ours;
  const fight = `Seed ${seed}, ${ticks.toLocaleString("en")} ticks, played here in ${seconds} s.`;
  if (ours === hash) conclude("same", "The hashes match", fight);
  else
    conclude("different", "The hashes differ", `${fight} Please report this, naming your browser.`);
}

engine.onProgress(({ stage, fraction }) => {
  element("headline").textContent = STAGES[stage];
  if (stage === "ready") element("progress").removeAttribute("value");
  else element("progress").setAttribute("value", String(fraction));
});

run()
  .catch((error: Error) => conclude("failed", "The probe could not run", error.message))
  .finally(() => engine.close());
