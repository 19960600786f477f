/** A miner's rules: how often the start of a pattern leads to the rest. */

import { patternText } from "../../patterns.js";
import { steps } from "../../ui/chips.js";
import { h } from "../../ui/dom.js";
import { count, number, percent } from "../../ui/format.js";
import { icon } from "../../ui/icons.js";
import { meter, table } from "../../ui/page.js";
import { emptyState } from "../../ui/states.js";
import {
  FILTERS,
  filterBar,
  filteredOut,
  liveListing,
  numberField,
  shareField,
  sortSelect,
} from "./filters.js";

const RULE_FILTERS = [...FILTERS, "min_confidence", "min_lift"];
const ORDERS = [
  ["", "Highest confidence"],
  ["lift", "Highest lift"],
  ["support", "Most frequent"],
];

export function rulesTab(miner, query) {
  const list = liveListing(miner, query, {
    fetchPage: (paging, signal) =>
      miner.read("rules", { ...query.pick([...RULE_FILTERS, "sort"]), ...paging }, signal),
    present: (page) =>
      page.total
        ? ruleTable(miner, page)
        : (filteredOut(query, RULE_FILTERS, "rules") ?? noRules()),
  });
  const fields = [
    shareField(query, "min_confidence", "Least confidence, %"),
    numberField(query, "min_lift", "Least lift", { min: 0, step: "any" }),
  ];
  const explanation =
    "Confidence is the share of the sequences with the first part that go on to the second. " +
    "Lift is how many times the second part's usual share that is.";
  return [
    filterBar(miner, query, { fields, tools: sortSelect(query, ORDERS) }),
    h("p.muted", explanation),
    h("section.card", list),
  ];
}

function ruleTable(miner, { items, total }) {
  const rule = ({ prefix, rest }) =>
    h(
      "a.pattern",
      {
        href: miner.patternLink([...prefix, ...rest]),
        "aria-label": `${patternText(prefix)} ⇒ ${patternText(rest)}`,
      },
      steps(prefix),
      h("span.implies", icon("rules")),
      steps(rest),
    );
  const columns = [
    { label: count(total, "rule"), kind: "main", cell: rule },
    {
      label: "Confidence",
      kind: "measure",
      cell: ({ confidence }) => meter(confidence, percent(confidence)),
    },
    { label: "Lift", kind: "number", cell: ({ lift }) => (lift ? `${lift.toFixed(2)}×` : "–") },
    { label: "Support", kind: "number", cell: ({ support }) => number(support) },
  ];
  return table(columns, items);
}

function noRules() {
  return emptyState("rules", "No rules", "A rule needs a frequent pattern of two or more steps.");
}
