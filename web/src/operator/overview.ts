import { read } from "./api";
import { fill, h, note, refresh } from "./dom";
import { quantile } from "./format";
import { follow } from "./freshness";
import { type Levels, sources, tiles, verdict } from "./health";
import { Plot } from "./plot";
import type { View } from "./view";

const SHOWN_MS = 600_000;
const GAP_MS = 2000;

/** What happened in about one second. `lag` and `commit` are counts for each bucket. */
interface Sample {
  atMs: number;
  seconds: number;
  cpuSeconds: number;
  stallSeconds: number;
  lag: number[];
  commit: number[];
  roomCommits: number;
  roomWakes: number;
  messagesSent: number;
  messagesReceived: number;
}

interface Figures extends Levels {
  bucketSeconds: number[];
  samples: Sample[];
}

type Line = (sample: Sample, bounds: number[]) => number | undefined;
type Chart = [title: string, meaning: string, unit: string, lines: Record<string, Line>];

function percentiles(name: "lag" | "commit"): Record<string, Line> {
  const at =
    (share: number): Line =>
    (sample, bounds) => {
      const seconds = quantile(share, sample[name], bounds);
      return seconds === null ? undefined : seconds * 1000;
    };
  return { median: at(0.5), p99: at(0.99) };
}

function rate(name: Exclude<keyof Sample, "lag" | "commit">, scale = 1): Line {
  return (sample) => (scale * sample[name]) / sample.seconds;
}

const DURABLE_CHARTS: Chart[] = [
  ["Tick lag", "How late durable rooms play.", "ms", percentiles("lag")],
  ["Commit time", "One transaction, for many rooms.", "ms", percentiles("commit")],
  [
    "Commits",
    "Counted for each room.",
    "/s",
    { commits: rate("roomCommits"), wakes: rate("roomWakes") },
  ],
];
const PROCESS_CHARTS: Chart[] = [
  ["Event loop", "How late a timer runs.", "ms", { worst: (sample) => sample.stallSeconds * 1000 }],
  ["CPU", "All processes, as a share of one core.", "%", { used: rate("cpuSeconds", 100) }],
  [
    "Messages",
    "Over all sockets.",
    "/s",
    { sent: rate("messagesSent"), received: rate("messagesReceived") },
  ],
];

/** Null stands for a time of which there is no sample, as when the server was down. */
function timeline(samples: Sample[]): [atMs: number, sample: Sample | null][] {
  return samples.flatMap((sample, at): ReturnType<typeof timeline> => {
    const missedMs = sample.atMs - sample.seconds * 1000 - (samples[at - 1]?.atMs ?? Infinity);
    const point: [number, Sample] = [sample.atMs, sample];
    return missedMs > GAP_MS ? [[sample.atMs - 1000, null], point] : [point];
  });
}

export const overview: View = async (root, _, closed) => {
  const levels = h("dl", { className: "tiles" });
  const grid = h("div", { className: "plots" });
  const [source, problems] = [note(), h("div")];
  fill(root, h("h1", {}, "Overview"), source, problems, levels, grid);
  const plots = new Map<Chart, Plot>();
  let samples: Sample[] = [];

  function plotOf(chart: Chart): Plot {
    const [title, meaning, unit, lines] = chart;
    const plot = plots.get(chart) ?? new Plot(title, meaning, unit, Object.keys(lines), closed);
    if (!plots.has(chart)) grid.append(plot.element);
    plots.set(chart, plot);
    return plot;
  }

  await follow(root, closed, async () => {
    const figures = await read<Figures>("live/figures", { afterMs: samples.at(-1)?.atMs ?? 0 });
    if (closed.aborted) return;
    samples = [...samples, ...figures.samples].filter(({ atMs }) => atMs > figures.nowMs - SHOWN_MS);
    refresh(source, sources(figures));
    refresh(problems, verdict(figures));
    refresh(levels, ...tiles(figures));
    const points = timeline(samples);
    const seconds = points.map(([atMs]) => atMs / 1000);
    const along = (line: Line) => points.map(([, one]) => one && line(one, figures.bucketSeconds));
    for (const chart of [...(figures.durable ? DURABLE_CHARTS : []), ...PROCESS_CHARTS]) {
      plotOf(chart).show(seconds, Object.values(chart[3]).map(along));
    }
  });
};
