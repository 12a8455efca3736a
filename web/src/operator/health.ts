/** The server's present levels, and what among them needs an operator. */

import { type Child, h } from "./dom";
import { ago, count, counted, duration } from "./format";
import { address } from "./view";

const OLD_COUNT_SECONDS = 5;

export interface Levels {
  nowMs: number;
  processes: number;
  missing: number;
  silent: string[];
  lost: Record<string, number>;
  errors: number;
  openRooms: number;
  sockets: number;
  /** It counts processes. */
  databaseDown: number;
  durable: {
    rooms: number;
    watchers: number;
    catchingUp: number;
    backlog: number;
  } | null;
  /** Null while the database cannot be counted. */
  census: {
    ageSeconds: number;
    sleeping: number;
    overdue: number;
    overdueSeconds: number;
    paused: number;
    failedJobs: number;
  } | null;
}

const list = (status: string) => address("rooms", { status });
const processes = (number: number) => counted(number, "process", "processes");

function problem(what: string, next: string, label: string, href: string): HTMLElement {
  return h("li", {}, h("b", {}, what), ` ${next} `, h("a", { href }, label));
}

function problems(levels: Levels): Child[] {
  const { durable, census, missing, silent, errors, databaseDown: down } = levels;
  const lost = Object.values(levels.lost);
  return [
    down > 0 &&
      problem(
        down < levels.processes
          ? `${processes(down)} of ${levels.processes} cannot use the database.`
          : "The database is down.",
        "Check it, its disk and the network; the server's log has the error. " +
          (durable ? "Durable rooms wait and lose nothing" : "Nobody can sign in") +
          ", and plain rooms play on.",
        "See open rooms",
        list("open"),
      ),
    durable && !census && !down &&
      h("li", {}, h("b", {}, "The database has not been counted."), " Rooms may be paused or overdue."),
    missing > 0 &&
      problem(
        `No answer from ${processes(missing)}${silent.length ? ` (${silent.join(", ")})` : ""}.`,
        "These figures are of the others. Check its machine and its log.",
        "See open rooms",
        list("open"),
      ),
    lost.length > 0 &&
      problem(
        `Lost without warning: ${processes(lost.length)}, the last ${ago(Math.max(...lost), levels.nowMs)}.`,
        "Its plain rooms are gone, and the others take its durable rooms. Its log may say why.",
        "See faults",
        address("paused"),
      ),
    durable && durable.backlog > 0 &&
      problem(
        `${counted(durable.backlog, "room")} waiting to commit.`,
        down ? "They go on once the database is back." : "Check the database's load and locks.",
        "See open rooms",
        list("open"), // The other lists need the database.
      ),
    census && census.paused > 0 &&
      problem(
        `${counted(census.paused, "room")} paused by a fault.`,
        "Ship a fix, roll back, or resume.",
        "See why",
        address("paused"),
      ),
    census && census.overdue > 0 &&
      problem(
        `${counted(census.overdue, "room")} overdue, by up to ${duration(census.overdueSeconds)}.`,
        "If that keeps rising, add workers, or check that a server has their game.",
        "See which",
        list("overdue"),
      ),
    census && census.failedJobs > 0 &&
      problem(
        `${counted(census.failedJobs, "job")} failed for good.`,
        "Mend the cause, and run them again.",
        "See jobs",
        address("jobs"),
      ),
    errors > 0 &&
      problem(
        `${counted(errors, "kind")} of error in the last ten minutes.`,
        "Something has raised an exception.",
        "See errors",
        address("paused"),
      ),
  ];
}

export function verdict(levels: Levels): HTMLElement {
  const found = problems(levels).filter(Boolean);
  if (!found.length) return h("p", { className: "all-clear" }, "Nothing needs attention.");
  return h("ul", { className: "problems", ariaLabel: "Needs attention" }, ...found);
}

function tile(label: string, value?: number | string, worrying = false, href = ""): HTMLElement {
  const shown = h("dd", {}, typeof value === "number" ? count(value) : (value ?? "Unknown"));
  const title = h("dt", {}, href ? h("a", { href }, label) : label);
  return h("div", { className: worrying ? "tile worrying" : "tile" }, title, shown);
}

/** Any number above zero worries. */
function alarm(label: string, value: number | undefined, href: string): HTMLElement {
  return tile(label, value, Boolean(value), href);
}

export function tiles({ openRooms, sockets, durable, census, ...rest }: Levels): HTMLElement[] {
  const running = rest.missing ? `${rest.processes} of ${rest.processes + rest.missing}` : rest.processes;
  const everywhere = [
    tile("Processes", running, rest.missing > 0),
    tile("Open rooms", openRooms, false, list("open")),
    tile("Sockets", sockets),
  ];
  const down = rest.databaseDown;
  const database = tile("Database", !down ? "Up" : down < rest.processes ? "Cut off" : "Down", down > 0);
  if (!durable) return [...everywhere, database];
  return [
    ...everywhere,
    tile("Watchers", durable.watchers),
    tile("In memory", durable.rooms, false, list(down ? "open" : "playing")),
    tile("Sleeping", census?.sleeping, false, list("sleeping")),
    tile("Catching up", durable.catchingUp),
    alarm("Paused", census?.paused, address("paused")),
    alarm("Rooms overdue", census?.overdue, list("overdue")),
    alarm("Commits overdue", durable.backlog, ""),
    alarm("Failed jobs", census?.failedJobs, address("jobs")),
    database,
  ];
}

export function sources({ processes: number, missing, census }: Levels): string {
  const whole = missing ? `Only ${processes(number)}` : number > 1 ? `All ${number} processes` : "One process";
  const isOld = census && census.ageSeconds > OLD_COUNT_SECONDS;
  const age = isOld ? ` The database was counted ${duration(census.ageSeconds)} ago.` : "";
  return `${whole}, over the last ten minutes.${age}`;
}
