/** One pattern, and the evidence for it. It need not be frequent. */

import { distributionChart } from "../../charts/distribution.js";
import { historyChart } from "../../charts/history.js";
import { parsePattern, patternText } from "../../patterns.js";
import { patternAnchor, patternChips } from "../../ui/chips.js";
import { fill, h } from "../../ui/dom.js";
import { number, percent } from "../../ui/format.js";
import { segmented } from "../../ui/forms.js";
import { card, linkButton, meter, table } from "../../ui/page.js";
import { Region, listing } from "../../ui/region.js";
import { emptyState } from "../../ui/states.js";
import { funnel, statistics } from "./funnel.js";
import { matchList } from "./matches.js";

const NEXT_ITEMS = 5;
const MOST_CHILDREN = 1000;
const TIME_LIMITS = ["min_interval", "max_interval", "max_duration"];
const MEASURES = [
  ["relative_support", "Share"],
  ["support", "Number"],
];

export function patternTab(miner, query) {
  const pattern = parsePattern(query.get("pattern"));
  const json = JSON.stringify(pattern);

  /** Shows a route's answer about the pattern, and again with each new result. */
  function live(route, question, present) {
    const load = async (signal) => present(await miner.read(route, question, signal));
    const region = new Region(miner.signal, load);
    miner.onResult(() => region.refresh());
    return region.element;
  }

  const matches = listing(miner.signal, {
    fetchPage: (paging, signal) =>
      miner.read("evidence", { pattern: json, records: true, ...paging }, signal),
    present: (page) => matchList(page, miner.isUncertain),
    size: 10,
  });
  miner.onResult(() => matches.refresh());

  const steps = { title: "Drop-off by step", hint: "How many sequences get this far." };
  // A pattern has no times, so under limits in time it cannot stand for a history.
  const isTimed = TIME_LIMITS.some((name) => miner.state[name] != null);
  const next = {
    title: "Likely next",
    hint: isTimed
      ? "What follows this pattern within the miner's limits in time."
      : "What follows this pattern, or a shorter one with its last step.",
  };
  const suggestions = isTimed
    ? live("children", { pattern: json, limit: MOST_CHILDREN }, ({ items }) =>
        nextTable(miner, pattern, asSuggestions(pattern, items)),
      )
    : live("next", { history: json, limit: NEXT_ITEMS }, ({ items }) =>
        nextTable(miner, pattern, items),
      );
  const spread = {
    title: "Distribution of support",
    hint: "How likely each support is. The coloured part reaches the threshold.",
  };
  return [
    h(
      "div.subject",
      h("h2", patternChips(pattern)),
      linkButton(miner.patternLink(pattern, "flow"), "flow", "Flow from here"),
    ),
    live("evidence", { pattern: json, limit: 1 }, (evidence) =>
      h("div.stack", statistics(evidence, miner.isUncertain), card(steps, funnel(miner, evidence))),
    ),
    h(
      "div.columns",
      miner.isUncertain && card(spread, live("distribution", { pattern: json }, distributionChart)),
      live("history", { pattern: json }, ({ items }) => historyCard(items, query)),
      card(next, suggestions),
    ),
    card({ title: "Matching sequences", hint: "The earliest match is marked." }, matches.element),
  ];
}

function historyCard(points, query) {
  const title = "Support over versions";
  if (points.every(({ support }) => support === null)) {
    const reason = "It was not among the patterns at any version that is kept.";
    return card({ title }, emptyState("changes", "No history", reason));
  }
  if (points.length === 1) {
    const reason = "A line shows here after the next batch.";
    return card({ title }, emptyState("changes", "One version so far", reason));
  }
  const measure = () => (query.get("by") === "support" ? "support" : "relative_support");
  const chart = h("div", historyChart(points, measure()));
  const actions = segmented("Measure", MEASURES, measure(), (by) => {
    query.update({ by });
    fill(chart, historyChart(points, measure()));
  });
  return card({ title, hint: "The line breaks where it was not frequent.", actions }, chart);
}

function asSuggestions(after, children) {
  const later = children.filter(({ joined }) => !joined);
  return later.slice(0, NEXT_ITEMS).map((child) => ({ ...child, after }));
}

function nextTable(miner, pattern, suggestions) {
  // The rest follow an earlier step, or are merely common.
  const following = suggestions.filter(({ after }) =>
    after.at(-1)?.some((item) => pattern.at(-1).includes(item)),
  );
  if (!following.length) {
    return emptyState("flow", "Nothing frequent follows", "Sequences end or scatter here.");
  }
  const basis = ({ item, after }) => {
    const isWhole = patternText(after) === patternText(pattern);
    const note =
      !isWhole && h("small", { title: patternText(after) }, `after ${patternText(after)}`);
    return h(
      "div.suggestion",
      patternAnchor([[item]], miner.patternLink([...after, [item]])),
      note,
    );
  };
  const columns = [
    { label: "Item", kind: "main", cell: basis },
    {
      label: "Confidence",
      kind: "measure slim",
      cell: ({ confidence, support }) => meter(confidence, percent(confidence), number(support)),
    },
  ];
  return table(columns, following);
}
