/** The jobs that have no attempts left. */

import { type ActionSpec, actionButton } from "./action";
import { empty, fill, h, note } from "./dom";
import { counted, shorten } from "./format";
import { type Rows, ledger, paged } from "./paged";
import type { View } from "./view";

interface Job {
  id: string;
  game: string;
  name: string;
  payload: string;
  error: string | null;
}

/** With no job, they are for all. */
function buttons(which: string, job: string | null): HTMLElement {
  const [all, request] = [job === null ? " all" : "", { job }];
  const later = job === null && "This includes any that fail before you confirm.";
  const retry: ActionSpec = {
    kind: "retry",
    title: `Run ${which} again?`,
    consequences: ["The handler is called again within a second, with all its attempts.", later],
    verb: "Run again",
    request,
  };
  const discard: ActionSpec = {
    kind: "discard",
    title: `Discard ${which}?`,
    consequences: ["The work will never be done. This cannot be undone.", later],
    verb: "Discard",
    danger: true,
    request,
  };
  const both = [actionButton(`Run${all} again`, retry), actionButton(`Discard${all}`, discard)];
  return h("div", { className: "buttons" }, ...both);
}

export const jobs: View = async (root) => {
  const row = (job: Job) => [
    [job.name, h("small", {}, h("code", {}, job.id))],
    job.game,
    h("code", {}, shorten(job.payload, 300)),
    h("code", {}, shorten(job.error ?? "", 600)),
    buttons(`the ${job.name} job ${job.id}`, job.id),
  ];
  const list = paged<Rows<Job> & { total: number }>("jobs", {}, ({ rows, total }) => {
    if (!total) return [empty("No job has failed.")];
    const all = counted(total, "failed job");
    return [
      h("div", { className: "tools" }, all, buttons(all, null)),
      ledger(["Job", "Room type", "Payload", "Last error", ""], rows.map(row)),
    ];
  });
  const meaning = "These have used up their attempts, and wait until you run or discard them.";
  fill(root, h("h1", {}, "Failed jobs"), note(meaning), list);
};
