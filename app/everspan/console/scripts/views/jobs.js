/** Jobs, with their progress: those of the whole server, or of one miner. */

import { get, post } from "../api/client.js";
import { datasetLink, minerLink } from "../links.js";
import { poll } from "../timing.js";
import { h } from "../ui/dom.js";
import { count, duration, moment, number, sentence } from "../ui/format.js";
import { Outcome, segmented } from "../ui/forms.js";
import { pageHeader, table } from "../ui/page.js";
import { listing } from "../ui/region.js";
import { badge, emptyState, progress } from "../ui/states.js";

const PAUSE = 1000;
const KINDS = {
  update: "Update",
  remine: "Mine afresh",
  boundary: "Find nearly frequent patterns",
  compact: "Compact",
  purge: "Forget deleted data",
  erase: "Erase deleted data",
};
const STATUSES = [
  [null, "All"],
  ["running", "Running"],
  ["queued", "Queued"],
  ["failed", "Failed"],
];

export function jobsView({ query, signal }) {
  const jobs = jobList(signal, () => query.pick(["status"]));
  query.onChange(() => jobs.region.reload());
  const choose = (status) => query.update({ status });
  return [
    pageHeader({
      title: "Jobs",
      summary: "The work that keeps the miners current.",
      actions: segmented("Status", STATUSES, query.get("status"), choose),
    }),
    h("section.card", jobs.outcome.element, jobs.region.element),
  ];
}

/** `filters()` gives the parameters that choose the jobs. */
export function jobList(signal, filters) {
  const outcome = new Outcome();
  const region = listing(signal, {
    fetchPage: (paging, signal) => get("jobs", { ...filters(), ...paging }, signal),
    present: ({ items }) => (items.length ? table(columns, items) : noJobs()),
    size: 20,
  });
  const cancel = (job) => cancelButton(job, outcome, () => region.refresh());
  const columns = [
    { label: "Job", cell: (job) => title(job, !filters().miner) },
    { label: "Status", cell: ({ status }) => badge(status) },
    { label: "Result", kind: "main", cell: (job) => result(job, cancel) },
    { label: "Took", kind: "number", cell: ({ report }) => report && duration(report.seconds) },
    { label: "Queued", kind: "number", cell: ({ created_at }) => moment(created_at) },
  ];
  poll(
    signal,
    () => PAUSE,
    () => region.refresh(),
  );
  return { region, outcome };
}

export function jobProgress({ status, progress: state }) {
  if (status === "queued") return progress("Waiting for a worker");
  if (!state) return progress("Working");
  return progress(`${count(state.patterns, "pattern")} so far`, state.done);
}

export function cancelButton({ id }, outcome, onCancelled) {
  const onclick = outcome.handle(async () => {
    await post(`jobs/${id}/cancel`);
    await onCancelled();
  });
  return h("button.button.small", { onclick, "aria-label": `Cancel job ${id}` }, "Cancel");
}

function noJobs() {
  return emptyState("clock", "No such jobs", "A batch, a new miner or a schedule starts one.");
}

function title({ kind, dataset, miner, version, report }, withOwner) {
  const href = miner ? minerLink(dataset, miner, "jobs") : datasetLink(dataset);
  const owner = [h("a", { href }, miner ? `${dataset} / ${miner}` : dataset), " · "];
  return [
    h("strong", KINDS[kind] ?? kind),
    h("small", withOwner && owner, `version ${report?.version ?? version}`),
  ];
}

function result(job, cancel) {
  if (!job.finished_at) return h("div.running", jobProgress(job), cancel(job));
  if (job.error) return h("span.muted", sentence(job.error.detail));
  const { patterns, gained, lost, incremental, changed_sequences, agreed } = job.report ?? {};
  if (patterns == null) return h("span.muted", "Done");
  const details = [
    incremental && `${count(changed_sequences ?? 0, "sequence")} changed`,
    gained > 0 && gained < patterns && `${number(gained)} gained`,
    lost > 0 && `${number(lost)} lost`,
    agreed != null && `${agreed ? "agreed" : "DISAGREED"} with the incremental result`,
  ];
  return [count(patterns, "pattern"), h("small", details.filter(Boolean).join(" · "))];
}
