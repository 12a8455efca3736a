/** What the page and the worker say to each other. */

export interface Progress {
  stage: "downloading" | "starting" | "ready";
  /** From 0 to 1 over all the stages, for one bar. */
  fraction: number;
}

export type Request =
  { id: number; archiveUrl: string } | { id: number; target: string; argumentsJson: string };

export interface Failure {
  /** The Python exception's class, or "LoadError" if Python itself is the trouble. */
  name: string;
  message: string;
  /** The reason of a `relica.sim.Refused`. */
  reason?: string | null;
  traceback?: string;
}

export type Outcome = { value: unknown } | { failure: Failure };

export type Reply = { progress: Progress } | { id: number; outcome: Outcome };
