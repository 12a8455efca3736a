import { read } from "./api";
import { fill, h, note, refresh } from "./dom";
import { count, duration, quantile } from "./format";
import { Plot } from "./plot";
import { type View, address, poll } from "./view";

const SAMPLES_SHOWN = 600;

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

interface Figures {
  processes: number;
  openRooms: number;
  sockets: number;
  durable: {
    rooms: number;
    watched: number;
    catchingUp: number;
    backlog: number;
    databaseDown: boolean;
  } | null;
  census: { sleeping: number; overdue: number; overdueSeconds: number; paused: number } | null;
  bucketSeconds: number[];
  samples: Sample[];
}

type Line = (sample: Sample, bounds: number[]) => number | null;
type Chart = [title: string, meaning: string, unit: string, lines: Record<string, Line>];

function percentiles(name: "lag" | "commit"): Record<string, Line> {
  const at =
    (share: number): Line =>
    (sample, bounds) => {
      const seconds = quantile(share, sample[name], bounds);
      return seconds === null ? null : seconds * 1000;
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

function tile(label: string, value: number | string, worrying = false, href = ""): HTMLElement {
  const shown = h("dd", {}, typeof value === "number" ? count(value) : value);
  const title = h("dt", {}, href ? h("a", { href }, label) : label);
  return h("div", { className: worrying ? "tile worrying" : "tile" }, title, shown);
}

function tiles({ openRooms, sockets, durable, census }: Figures): HTMLElement[] {
  const everywhere = [tile("Open rooms", openRooms), tile("Sockets", sockets)];
  if (!durable || !census) return everywhere;
  const list = (status: string) => address("rooms", { status });
  const { sleeping, overdue, overdueSeconds, paused } = census;
  const late = overdue ? `Overdue, by ${duration(overdueSeconds)}` : "Overdue";
  return [
    ...everywhere,
    tile("In memory", durable.rooms, false, list("playing")),
    tile("Sleeping", sleeping, false, list("sleeping")),
    tile(late, overdue, overdue > 0, list("overdue")),
    tile("Paused", paused, paused > 0, address("paused")),
    tile("Watched", durable.watched),
    tile("Catching up", durable.catchingUp, durable.catchingUp > 0),
    tile("Commits late", durable.backlog, durable.backlog > 0),
    tile("Database", durable.databaseDown ? "Down" : "Up", durable.databaseDown),
  ];
}

export const overview: View = async (root, _, closed) => {
  const levels = h("dl", { className: "tiles" });
  const grid = h("div", { className: "plots" });
  const source = note();
  fill(root, h("h1", {}, "Overview"), source, levels, grid);
  const plots = new Map<Chart, Plot>();
  let samples: Sample[] = [];

  function plotOf(chart: Chart): Plot {
    const [title, meaning, unit, lines] = chart;
    const plot = plots.get(chart) ?? new Plot(title, meaning, unit, Object.keys(lines), closed);
    if (!plots.has(chart)) grid.append(plot.element);
    plots.set(chart, plot);
    return plot;
  }

  await poll(closed, async () => {
    const figures = await read<Figures>("live/figures", { afterMs: samples.at(-1)?.atMs ?? 0 });
    if (closed.aborted) return;
    samples = [...samples, ...figures.samples].slice(-SAMPLES_SHOWN);
    const whole = figures.processes > 1 ? `All ${figures.processes} processes` : "One process";
    refresh(source, `${whole}, over the last ten minutes.`);
    refresh(levels, ...tiles(figures));
    const seconds = samples.map((sample) => sample.atMs / 1000);
    const along = (line: Line) => samples.map((sample) => line(sample, figures.bucketSeconds));
    for (const chart of [...(figures.durable ? DURABLE_CHARTS : []), ...PROCESS_CHARTS]) {
      plotOf(chart).show(seconds, Object.values(chart[3]).map(along));
    }
  });
};
