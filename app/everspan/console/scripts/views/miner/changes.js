/** What the last batches did to a miner's patterns. */

import { importLink } from "../../links.js";
import { patternAnchor } from "../../ui/chips.js";
import { h } from "../../ui/dom.js";
import { count, number, percent, signed } from "../../ui/format.js";
import { select } from "../../ui/forms.js";
import { linkButton, meter, table } from "../../ui/page.js";
import { badge, emptyState, toneOf } from "../../ui/states.js";
import { FILTERS, filterBar, filteredOut, liveListing } from "./filters.js";

const CHANGES = {
  appeared: "became frequent",
  vanished: "no longer frequent",
  rose: "more common",
  fell: "less common",
};
const MEASURES = [
  ["", "By number"],
  ["relative_support", "By share"],
];

export function changesTab(miner, query) {
  const question = () => query.pick([...FILTERS, "since", "change", "by"]);
  const list = liveListing(miner, query, {
    fetchPage: (paging, signal) => miner.read("changes", { ...question(), ...paging }, signal),
    present: (page) => present(miner, query, page),
  });
  const since = h("input", {
    type: "number",
    min: 0,
    placeholder: "previous",
    value: query.get("since"),
    onchange() {
      since.max = miner.state.version;
      if (since.reportValidity()) query.update({ since: since.value });
    },
  });
  const onchange = ({ target }) => query.update({ by: target.value });
  const tools = [
    h("label.inline", "Since version", since),
    select({ "aria-label": "What is compared", onchange }, MEASURES, query.get("by")),
  ];
  return [filterBar(miner, query, { tools }), list];
}

function present(miner, query, page) {
  const { since, version, counts, total } = page;
  if (since === version) {
    const explanation = `Version ${version} has no earlier result to be compared with.`;
    const add = linkButton(importLink(miner.dataset.name), "upload", "Add data");
    return h("section.card", emptyState("changes", "Nothing to compare yet", explanation, add));
  }
  const span = `from version ${since} to ${version}`;
  const content = total
    ? changeTable(miner, page, `${count(total, "change")} ${span}`, query.get("by"))
    : (filteredOut(query, [...FILTERS, "change"], "changes") ??
      emptyState("changes", "No changes", `The patterns stayed the same ${span}.`));
  return h("div.stack", tallies(query, counts), h("section.card", content));
}

/** Each is also a switch that shows only its kind of change. */
function tallies(query, counts) {
  const tally = ([change, meaning]) => {
    const isChosen = query.get("change") === change;
    const attributes = {
      "data-key": change,
      "aria-pressed": String(isChosen),
      onclick: () => query.update({ change: isChosen ? null : change }),
    };
    const figures = [h("strong", number(counts[change])), h("span", meaning)];
    return h("button.statistic", attributes, badge(change), h("span.figures", figures));
  };
  return h("div.statistics", Object.entries(CHANGES).map(tally));
}

function changeTable(miner, { items }, title, by) {
  const isShare = by === "relative_support";
  const measure = isShare ? by : "support";
  const show = (value) => (value === null ? "–" : (isShare ? percent : number)(value));
  const amount = isShare ? (share) => `${(100 * share).toFixed(2)} pt` : number;
  // Below the threshold the support is not known, so neither is the difference.
  const isMeasured = ({ change }) => change === "rose" || change === "fell";
  const largest = Math.max(...items.filter(isMeasured).map((row) => Math.abs(row.difference)));
  const difference = (row) =>
    isMeasured(row)
      ? h(
          `div.${toneOf(row.change)}`,
          meter(Math.abs(row.difference) / largest, signed(row.difference, amount)),
        )
      : badge(row.change);
  const columns = [
    {
      label: title,
      kind: "main",
      cell: ({ pattern }) => patternAnchor(pattern, miner.patternLink(pattern)),
    },
    { label: "Before", kind: "number", cell: (row) => show(row[`previous_${measure}`]) },
    { label: "Now", kind: "number", cell: (row) => show(row[measure]) },
    { label: "Change", kind: "measure", cell: difference },
  ];
  return table(columns, items);
}
