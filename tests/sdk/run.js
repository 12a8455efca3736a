// Runs scenarios for tests/support/sdk.py, with which it trades lines of JSON.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Harness, patiently, printable } from "./harness.js";

const job = JSON.parse(process.argv[2]);
const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const say = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);
console.log = console.info = console.error; // The SDKs chat, and stdout is taken.

async function ask(action, ...args) {
  say({ action, arguments: args });
  return JSON.parse((await answers.next()).value);
}

const scenarios = await import(pathToFileURL(job.script));
const outcomes = {};
for (const name of job.names.length ? job.names : Object.keys(scenarios)) {
  const harness = await Harness.open(job, ask);
  try {
    const result = await patiently(scenarios[name](harness), `scenario ${name}`, 120);
    outcomes[name] = { result: printable(result ?? null) };
  } catch (error) {
    outcomes[name] = { error: String(error?.stack ?? error) };
  }
  await harness.close();
}
say({ outcomes });
