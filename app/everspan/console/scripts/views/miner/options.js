/** A miner's options, as a form and in words. */

import { h } from "../../ui/dom.js";
import { count, fromPercentage, number, toPercentage, withLabels } from "../../ui/format.js";
import { field, select } from "../../ui/forms.js";

/** A kind makes the control for a value, and reads it back. Null stands for the default. */
const typed = (attributes, show, parse) => ({
  control: (value, placeholder) =>
    h("input", { ...attributes, placeholder, value: value == null ? null : show(value) }),
  read: ({ value }) => (value.trim() ? parse(value.trim()) : null),
});
const SHARE = typed(
  { type: "number", min: 0, max: 100, step: "any" },
  toPercentage,
  fromPercentage,
);
const COUNT = typed({ type: "number", min: 0 }, String, Number);
const DURATION = typed({}, String, String);
const LINES = {
  control: (items, placeholder) => h("textarea", { rows: 2, placeholder }, items?.join("\n")),
  read: ({ value }) => value.split("\n").filter((line) => line.trim()),
};
const choice = (...choices) => ({
  control: (value) => select({}, choices, value),
  read: ({ value }) => value,
});
const YES_NO = {
  control: (value) =>
    select(
      {},
      [
        ["", "Keep"],
        [true, "Merge into one"],
      ],
      value,
    ),
  read: ({ value }) => value === "true",
};

const isCertain = ({ model }) => model === "certain";
const isUncertain = ({ model }) => model !== "certain";
const hasPositions = ({ model }) => model !== "element";
const hasTimes = ({ time_kind }) => time_kind !== null;
const hasCertainTimes = (dataset) => isCertain(dataset) && hasTimes(dataset);

/** `words` describes a value, and gives nothing for one that is not worth saying. */
const option = (name, label, kind, { applies = () => true, words = () => null, empty } = {}) => ({
  name,
  label,
  kind,
  applies,
  words,
  empty,
});

const GROUPS = [
  {
    title: "Threshold",
    hint: "How common a pattern must be. With a share and a number, the higher holds.",
    options: [
      option("min_support", "Share of sequences, %", SHARE, {
        words: (share) => `support ≥ ${toPercentage(share)}%`,
      }),
      option("min_count", "Number of sequences", COUNT, {
        words: (least) => `at least ${count(least, "sequence")}`,
      }),
      option("top_k", "Top patterns", COUNT, {
        applies: isCertain,
        words: (top) => `top ${number(top)}`,
      }),
      option("min_probability", "Least probability, %", SHARE, {
        applies: isUncertain,
        words: (share) => `probability ≥ ${toPercentage(share)}%`,
        empty: "90",
      }),
    ],
  },
  {
    title: "Shape",
    hint: "Which patterns count. Gaps and waits are from one step to the next, and a gap of 1 means adjacent.",
    options: [
      option("min_length", "Fewest items", COUNT, {
        words: (least) => least > 1 && `from ${least} items`,
        empty: "1",
      }),
      option("max_length", "Most items", COUNT, {
        words: (most) => `up to ${count(most, "item")}`,
      }),
      option("max_gap", "Largest gap, in events", COUNT, {
        applies: hasPositions,
        words: (gap) => `gap ≤ ${gap}`,
      }),
      option("max_span", "Largest span, in events", COUNT, {
        applies: hasPositions,
        words: (span) => `span ≤ ${span}`,
      }),
      option("min_interval", "Shortest wait", DURATION, {
        applies: hasCertainTimes,
        words: (time) => `steps ≥ ${time} apart`,
      }),
      option("max_interval", "Longest wait", DURATION, {
        applies: hasCertainTimes,
        words: (time) => `steps ≤ ${time} apart`,
      }),
      option("max_duration", "Longest duration", DURATION, {
        applies: hasCertainTimes,
        words: (time) => `within ${time}`,
      }),
    ],
  },
  {
    title: "View",
    hint: "What the miner sees of the data. Nothing that is stored changes.",
    options: [
      option("window_duration", "Only the last", DURATION, {
        applies: hasTimes,
        words: (time) => `last ${time}`,
      }),
      option("window_sequences", "Newest sequences", COUNT, {
        words: (newest) => `newest ${count(newest, "sequence")}`,
      }),
      option("session_gap", "Split at pauses over", DURATION, {
        applies: hasCertainTimes,
        words: (time) => `sessions split at ${time}`,
      }),
      option("collapse_repeats", "Repeated events", YES_NO, {
        applies: hasPositions,
        words: (merges) => merges && "repeats merged",
      }),
      option("exclude", "Items to leave out", LINES, {
        words: (items) => items.length > 0 && `${count(items.length, "item")} left out`,
        empty: "One on each line",
      }),
    ],
  },
  {
    title: "Upkeep",
    hint: "When it mines, and when it gives up.",
    options: [
      option("refresh", "Update", choice(["batch", "After each batch"], ["manual", "On request"]), {
        words: (when) => when === "manual" && "updated on request",
      }),
      option("max_patterns", "Most patterns", COUNT, { empty: "5,000,000" }),
    ],
  },
];

const ALL_OPTIONS = GROUPS.flatMap(({ options }) => options);

/** The fields that suit this dataset, filled from `miner` if there is one. */
export function optionFields(dataset, miner) {
  const readers = [];

  function optionField({ name, label, kind, empty }) {
    const example = kind === DURATION && dataset.time_kind === "date" ? "Such as 30m or 2d" : null;
    const automatic = name === "min_support" && !miner ? "Automatic" : null;
    const control = kind.control(miner?.[name], empty ?? example ?? automatic);
    readers.push(() => [name, kind.read(control)]);
    return field(label, control);
  }

  const groups = GROUPS.map(({ title, hint, options }) =>
    optionGroup(title, hint, options.filter(({ applies }) => applies(dataset)).map(optionField)),
  );
  return { groups, read: () => Object.fromEntries(readers.map((read) => read())) };
}

export function optionGroup(title, hint, fields) {
  const heading = h("div.heading", h("h2", title), h("p", hint));
  return h("section", heading, h("div.fields", fields));
}

/** For a `catch`: throws the server's refusal again, in the words of the form. */
export function rethrowWithLabels(error) {
  if (error.status === 422) error.message = withLabels(error.message, ALL_OPTIONS);
  throw error;
}

/** Short phrases for the options that shape a miner's result. */
export function describeOptions(miner, dataset) {
  return ALL_OPTIONS.filter(({ name, applies }) => miner[name] !== null && applies(dataset))
    .map(({ name, words }) => words(miner[name]))
    .filter(Boolean);
}
