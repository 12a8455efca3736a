import { loadPyodide } from "pyodide";

import { parseJson } from "../json";
import dispatchSource from "./dispatch.py?raw";
import type { Outcome, Progress, Reply, Request } from "./messages";

/** Filled in by the build: Pyodide's folder beside this script, and the size of each file in it. */
declare const PYODIDE: { folder: string; bytes: Record<string, number> };

const DOWNLOAD_SHARE = 0.8;
const indexURL = new URL(`${PYODIDE.folder}/`, self.location.href).href;

let dispatch: (target: string, argumentsJson: string) => string;

function reply(message: Reply): void {
  self.postMessage(message);
}

function report(stage: Progress["stage"], fraction: number): void {
  reply({ progress: { stage, fraction } });
}

async function fetchOk(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** Pyodide reports no progress, so its files are drawn into the browser's cache here first. */
async function download(): Promise<void> {
  const total = Object.values(PYODIDE.bytes).reduce((sum, bytes) => sum + bytes);
  let received = 0;
  const count = (chunk: Uint8Array) =>
    report("downloading", (DOWNLOAD_SHARE * (received += chunk.length)) / total);
  await Promise.all(
    Object.keys(PYODIDE.bytes).map(async (name) => {
      const response = await fetchOk(indexURL + name);
      await response.body?.pipeTo(new WritableStream({ write: count }));
    }),
  );
}

async function load(archiveUrl: string): Promise<void> {
  report("downloading", 0);
  const fetchArchive = async () => (await fetchOk(archiveUrl)).arrayBuffer();
  const [archive] = await Promise.all([fetchArchive(), download()]);
  report("starting", DOWNLOAD_SHARE);
  const pyodide = await loadPyodide({ indexURL });
  pyodide.unpackArchive(archive, "zip");
  dispatch = pyodide.runPython(`${dispatchSource}\ndispatch`);
  report("ready", 1);
}

async function answer(request: Request): Promise<Outcome> {
  try {
    if ("archiveUrl" in request) return { value: await load(request.archiveUrl) };
    return parseJson(dispatch(request.target, request.argumentsJson));
  } catch (error) {
    return { failure: { name: "LoadError", message: `Python could not run: ${error}` } };
  }
}

self.onmessage = async ({ data }: MessageEvent<Request>) =>
  reply({ id: data.id, outcome: await answer(data) });
