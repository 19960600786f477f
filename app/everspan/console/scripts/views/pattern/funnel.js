/** A pattern's figures, and where sequences leave it. */

import { patternAnchor } from "../../ui/chips.js";
import { h } from "../../ui/dom.js";
import { count, duration, number, percent } from "../../ui/format.js";
import { statistic, table } from "../../ui/page.js";

export function statistics(evidence, isUncertain) {
  const { support, relative_support, variance, probability, min_count, sequences, steps } =
    evidence;
  const threshold = count(min_count, "sequence");
  const start = steps[0].support;
  return h(
    "dl.statistics",
    isUncertain
      ? statistic("Expected support", number(support), `± ${number(Math.sqrt(variance))} (1 s.d.)`)
      : statistic("Support", number(support), `of ${count(sequences, "sequence")}`),
    statistic("Share", percent(relative_support), "of all sequences"),
    steps.length > 1 &&
      start > 0 &&
      statistic("Completion", percent(support / start), "of those that start it"),
    isUncertain
      ? statistic("Probability", percent(probability), `of reaching ${threshold}`)
      : statistic("Frequent", support >= min_count ? "Yes" : "No", `the threshold is ${threshold}`),
  );
}

export function funnel(miner, { steps, pattern, time_kind }) {
  const start = steps[0].support || 1;
  const rows = steps.map((step, index) => ({ ...step, index }));
  const afterFirst = (cell) => (step) => (step.index ? cell(step) : null);
  const time = time_kind === "date" ? duration : number;
  const bar = ({ support, dropped, index }) =>
    h("div.funnel", {
      style: { "--share": support / start, "--dropped": index ? dropped / start : 0 },
    });
  const columns = [
    {
      label: "Step",
      cell: ({ event, index }) =>
        patternAnchor([event], miner.patternLink(pattern.slice(0, index + 1))),
    },
    { label: "Share of the start", kind: "main", cell: bar },
    { label: "Sequences", kind: "number", cell: ({ support }) => h("strong", number(support)) },
    steps.length > 1 && {
      label: "Go on",
      kind: "number",
      cell: afterFirst(({ conversion }) => percent(conversion)),
    },
    steps.length > 1 && {
      label: "Drop out",
      kind: "number",
      cell: afterFirst(({ dropped }) => number(dropped)),
    },
    steps.some(({ median_time }) => median_time !== null) && {
      label: "Median wait",
      kind: "number",
      cell: ({ median_time }) => median_time !== null && time(median_time),
    },
  ];
  return table(columns, rows);
}
