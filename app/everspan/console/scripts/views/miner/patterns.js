/** A miner's patterns. The server filters and sorts, and the page holds only the rows in view. */

import { addressOf, requestResult } from "../../api/client.js";
import { hasKey } from "../../api/key.js";
import { patternAnchor } from "../../ui/chips.js";
import { menu } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { count, number, percent } from "../../ui/format.js";
import { Outcome, checkbox } from "../../ui/forms.js";
import { icon } from "../../ui/icons.js";
import { linkButton, meter, table } from "../../ui/page.js";
import { emptyState, progress } from "../../ui/states.js";
import { FILTERS, filterBar, filteredOut, liveListing, sortSelect } from "./filters.js";

const EXPORTS = { csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet", spmf: "SPMF" };
const DOWNLOAD_PATIENCE = 60_000;
/** In seconds. A link is not asked again after a 202. */
const LONGEST_WAIT = 3600;

export function patternsTab(miner, query) {
  const isBoundary = () => query.get("boundary") === "true";
  const question = () => query.pick([...FILTERS, "sort"]);
  const list = liveListing(miner, query, {
    fetchPage: (paging, signal) =>
      miner.read(isBoundary() ? "boundary" : "patterns", { ...question(), ...paging }, signal),
    present: (page, earlier) =>
      page.total
        ? patternTable(miner, page, earlier, isBoundary())
        : (filteredOut(query, [...FILTERS, "boundary"], "patterns") ?? noPatterns(miner, page)),
  });

  const boundary = checkbox("Nearly frequent instead", {
    checked: isBoundary(),
    onchange: ({ target }) => query.update({ boundary: target.checked || null }),
  });
  const orders = [
    ["", "Most frequent"],
    ["length", "Longest"],
    ...(miner.isUncertain ? [["probability", "Likeliest"]] : []),
    ["pattern", "A to Z"],
  ];
  const outcome = new Outcome();
  const exportButton = ([format, label]) => {
    const onclick = outcome.handle(() => {
      outcome.show(progress("Preparing the file"));
      return download(miner, { ...question(), format, boundary: isBoundary() });
    });
    return h("button", { onclick }, label);
  };
  const exports = menu([icon("download"), "Export"], Object.entries(EXPORTS).map(exportButton));
  return [
    filterBar(miner, query, { fields: boundary, tools: [sortSelect(query, orders), exports] }),
    outcome.element,
    h("section.card", list),
  ];
}

function patternTable(miner, { items, total }, earlier, isBoundary) {
  const highest = Math.max(...items.map(({ support }) => support));
  const columns = [
    {
      label: count(total, isBoundary ? "nearly frequent pattern" : "pattern"),
      kind: "main",
      cell: ({ pattern }) => patternAnchor(pattern, miner.patternLink(pattern)),
    },
    {
      label: miner.isUncertain ? "Expected support" : "Support",
      kind: "measure",
      cell: ({ support, relative_support }) =>
        meter(support / highest, number(support), percent(relative_support)),
    },
    miner.isUncertain && {
      label: "Probability",
      kind: "number",
      cell: ({ probability }) => percent(probability),
    },
  ];
  const identity = ({ pattern, support }) => JSON.stringify([pattern, support]);
  const unchanged = earlier && new Set(earlier.map(identity));
  return table(columns, items, (row) => unchanged && !unchanged.has(identity(row)) && "fresh");
}

export function noPatterns(miner, { sequences, min_count }) {
  if (!sequences) {
    return emptyState("upload", "No sequences yet", "Patterns show here as soon as there is data.");
  }
  const reason = `No pattern occurs in ${count(min_count, "sequence")} or more.`;
  const settings = linkButton(miner.link("settings"), "settings", "Lower the threshold");
  return emptyState("patterns", "Nothing is frequent", reason, settings);
}

/**
 * Given a link, the browser writes the file to disk as it arrives. An empty export goes first, to
 * wait for the result and show any refusal. A link cannot carry an API key, so then it is a blob.
 */
async function download(miner, query) {
  const path = `${miner.path}/export`;
  const ask = (query) => requestResult(path, { query, responseType: "blob" });
  await ask({ ...query, limit: 0 });
  const link = addressOf(path, { ...query, wait: LONGEST_WAIT });
  if (!hasKey()) return h("a", { href: link, download: "" }).click();
  const { body, header } = await ask(query);
  const [, name] = header("Content-Disposition").match(/filename="(.+)"/);
  const href = URL.createObjectURL(body);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_PATIENCE);
}
