/** The first page: a place to drop a file, and the datasets. */

import { datasetPath, get } from "../api/client.js";
import { datasetLink, importLink, minerLink, newMinerLink } from "../links.js";
import { navigate } from "../router.js";
import { poll } from "../timing.js";
import { h } from "../ui/dom.js";
import { MODELS, count, moment } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { pageHeader } from "../ui/page.js";
import { listing } from "../ui/region.js";
import { badge, emptyState } from "../ui/states.js";
import { dropZone } from "./importing/drop-zone.js";
import { handOver } from "./importing/view.js";

const MINERS_PER_CARD = 5;
const PAUSE = 5000;

export function homeView({ signal }) {
  const datasets = listing(signal, { fetchPage, present, size: 12 });
  poll(
    signal,
    () => PAUSE,
    () => datasets.refresh(),
  );
  return [
    pageHeader({
      title: "Datasets",
      summary: "Find what usually follows what, and keep it current as the data grows.",
    }),
    dropZone(signal, (file) => {
      handOver(file);
      navigate(importLink());
    }),
    datasets.element,
  ];
}

async function fetchPage(paging, signal) {
  const page = await get("datasets", paging, signal);
  const withMiners = async (dataset) => {
    const path = `${datasetPath(dataset.name)}/miners`;
    return { ...dataset, miners: await get(path, { limit: MINERS_PER_CARD }, signal) };
  };
  return { ...page, items: await Promise.all(page.items.map(withMiners)) };
}

function present({ items }) {
  if (items.length) return h("div.tiles", items.map(datasetCard));
  const advice =
    "Drop a file above: a table with one row per event, saying who did what and when. " +
    "To look around first, start the server with --demo.";
  return emptyState("dataset", "No datasets yet", advice);
}

function datasetCard({ name, model, sequences, version, updated_at, miners }) {
  const minerRow = (miner) =>
    h(
      "a",
      { href: minerLink(name, miner.name) },
      h("strong", miner.name),
      h("span.muted", miner.patterns !== null && count(miner.patterns, "pattern")),
      badge(miner.status),
    );
  return h(
    "section.card.dataset",
    h(
      "header",
      h("span.emblem", icon("dataset")),
      h(
        "div.heading",
        h("h2", h("a", { href: datasetLink(name) }, name)),
        h("p", `${count(sequences, "sequence")} · version ${version} · `, moment(updated_at)),
      ),
      model !== "certain" && h("span.tag", { title: MODELS[model] }, "uncertain"),
    ),
    h(
      "div.miners",
      miners.items.map(minerRow),
      miners.next_cursor && h("a.muted", { href: datasetLink(name) }, "All miners"),
      miners.items.length === 0 && h("a.muted", { href: newMinerLink(name) }, "Add a miner"),
    ),
  );
}
