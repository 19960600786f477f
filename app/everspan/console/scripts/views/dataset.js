/** A dataset: its miners and its batches. */

import { datasetPath, get, remove } from "../api/client.js";
import { importLink, minerLink, newMinerLink } from "../links.js";
import { navigate } from "../router.js";
import { poll } from "../timing.js";
import { confirmDeletion } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { MODELS, moment, number } from "../ui/format.js";
import { Outcome } from "../ui/forms.js";
import { card, linkButton, pageHeader, statistic, table } from "../ui/page.js";
import { Region, listing } from "../ui/region.js";
import { badge, emptyState } from "../ui/states.js";
import { describeOptions } from "./miner/options.js";

const PAUSE = 3000;
const TIMES = { date: "with dates", number: "with numbers as times" };
const EFFECTS = {
  created: "new",
  appended: "extended",
  replaced: "replaced",
  trimmed: "trimmed",
  deleted: "deleted",
};

export async function datasetView({ params, signal }) {
  const path = datasetPath(params.dataset);
  const dataset = await get(path, {}, signal);
  const { name } = dataset;
  const figures = new Region(signal, async (signal, isLive) =>
    statistics(isLive ? await get(path, {}, signal) : dataset),
  );
  const miners = listing(signal, {
    fetchPage: (paging, signal) => get(`${path}/miners`, paging, signal),
    present: ({ items }) => minerTable(dataset, items),
  });
  const batches = listing(signal, {
    fetchPage: (paging, signal) => get(`${path}/batches`, paging, signal),
    present: ({ items }) => batchTable(items),
    size: 10,
  });
  const refresh = () => Promise.all([figures, miners, batches].map((region) => region.refresh()));
  poll(signal, () => PAUSE, refresh);

  const outcome = new Outcome();
  const onclick = outcome.handle(async () => {
    if (!(await confirmDeletion(name, "Its sequences, miners and results go with it."))) return;
    await remove(path);
    navigate("#/");
  });
  const actions = [
    h("button.button.quiet", { onclick }, "Delete"),
    linkButton(importLink(name), "upload", "Add data"),
    linkButton(newMinerLink(name), "plus", "New miner", "primary"),
  ];
  return [
    pageHeader({ trail: [["Datasets", "#/"]], title: name, actions }),
    outcome.element,
    figures.element,
    card({ title: "Miners", hint: "Each keeps one set of patterns current." }, miners.element),
    card({ title: "Batches", hint: "Each makes a new version." }, batches.element),
  ];
}

function statistics({ sequences, version, updated_at, model, time_kind }) {
  return h(
    "dl.statistics",
    statistic("Sequences", number(sequences)),
    statistic("Version", number(version), moment(updated_at)),
    statistic("Data", MODELS[model], TIMES[time_kind] ?? "without times"),
  );
}

function minerTable(dataset, miners) {
  if (!miners.length) {
    const create = linkButton(newMinerLink(dataset.name), "plus", "Add a miner");
    return emptyState("patterns", "No miners yet", "A miner finds the patterns.", create);
  }
  const title = (miner) => [
    h("a.row-link", { href: minerLink(dataset.name, miner.name) }, miner.name),
    h("small", describeOptions(miner, dataset).join(" · ")),
  ];
  const columns = [
    { label: "Miner", kind: "main", cell: title },
    { label: "Status", cell: ({ status }) => badge(status) },
    { label: "Version", kind: "number", cell: ({ version }) => version ?? "–" },
    {
      label: "Patterns",
      kind: "number",
      cell: ({ patterns }) => (patterns === null ? "–" : number(patterns)),
    },
  ];
  return table(columns, miners);
}

function batchTable(batches) {
  if (!batches.length) {
    return emptyState("upload", "No data yet", "Add a file, or post batches to the API.");
  }
  const effects = (batch) =>
    Object.entries(EFFECTS)
      .filter(([name]) => batch[name])
      .map(([name, word]) => `${number(batch[name])} ${word}`)
      .join(", ") || "no change";
  const columns = [
    {
      label: "Batch",
      kind: "main",
      cell: (batch) => [
        h("strong", `Version ${batch.version}`),
        h("span.muted", ` · ${effects(batch)}`),
      ],
    },
    { label: "Sequences after", kind: "number", cell: ({ sequences }) => number(sequences) },
    { label: "Arrived", kind: "number", cell: ({ created_at }) => moment(created_at) },
  ];
  return table(columns, batches);
}
