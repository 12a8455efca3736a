import "uplot/dist/uPlot.min.css";

import uPlot from "uplot";

import { card, h, note } from "./dom";
import { clockTime } from "./format";

const COLOURS = ["#6cb6ff", "#f2b134"];
const HEIGHT = 150;
const SHORTEST_SPAN_SECONDS = 60;
const LATEST_SAMPLES = 10;
const AXIS = { stroke: "#93a1b5", grid: { stroke: "#232c3b", width: 1 }, ticks: { show: false } };

function figure(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

const timeOf = (seconds: number) => clockTime(seconds * 1000);

/** Lines over time. The legend gives the values under the pointer, or else the latest. */
export class Plot {
  readonly element: HTMLElement;
  private readonly chart: uPlot;

  constructor(title: string, meaning: string, unit: string, labels: string[], closed: AbortSignal) {
    const frame = h("div", { className: "plot" });
    this.element = card(title, note(meaning), frame);
    this.chart = new uPlot(options(unit, labels), [[], ...labels.map(() => [])], frame);
    const resizing = new ResizeObserver(() => {
      this.chart.setSize({ width: frame.clientWidth, height: HEIGHT });
    });
    resizing.observe(frame);
    closed.addEventListener("abort", () => {
      resizing.disconnect();
      this.chart.destroy();
    });
  }

  /** A line passes over `undefined`, and breaks at `null`. */
  show(seconds: number[], lines: (number | null | undefined)[][]): void {
    this.chart.setData([seconds, ...lines]);
  }
}

function options(unit: string, labels: string[]): uPlot.Options {
  const line = (label: string, index: number): uPlot.Series => ({
    label,
    stroke: COLOURS[index],
    fill: `${COLOURS[index]}14`,
    width: 1.5,
    points: { show: false },
    value: (chart, pointed, series, at) => {
      const value =
        at === null
          ? [...chart.data[series]].slice(-LATEST_SAMPLES).findLast((each) => each != null)
          : pointed;
      return value == null ? "–" : `${figure(value)} ${unit}`;
    },
  });
  return {
    width: 0,
    height: HEIGHT,
    padding: [8, 28, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - SHORTEST_SPAN_SECONDS), last] },
      y: { range: (_, __, highest) => [0, Math.max(1, highest * 1.15)] },
    },
    axes: [
      { ...AXIS, size: 26, space: 90, values: (_, ticks) => ticks.map(timeOf) },
      { ...AXIS, size: 52, values: (_, ticks) => ticks.map(figure) },
    ],
    series: [
      { label: "At", value: (_, at) => (at == null ? "latest" : timeOf(at)) },
      ...labels.map(line),
    ],
  };
}
