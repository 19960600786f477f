/** How a file is read: its columns, the other options, and its first rows. */

import { h } from "../../ui/dom.js";
import { withLabels } from "../../ui/format.js";
import { field, select } from "../../ui/forms.js";
import { notice } from "../../ui/states.js";
import { FORMATS } from "./upload.js";

const ROLES = [
  { name: "id_column", label: "Sequence", hint: "Such as a user or a case", hue: 275 },
  { name: "item_column", label: "Item", hint: "What happened", hue: 155 },
  { name: "time_column", label: "Time", hint: "What orders the events", hue: 60, optional: true },
  {
    name: "probability_column",
    label: "Probability",
    hint: "Only for uncertain data",
    hue: 340,
    optional: true,
  },
];

const AUTOMATIC = ["", "Automatic"];
const HEADER = {
  name: "header",
  label: "First row",
  choices: [
    ["true", "Column names"],
    ["false", "Data"],
  ],
};
const OPTIONS = [
  { name: "format", label: "Format", choices: FORMATS.map((format) => [format, format]) },
  { name: "delimiter", label: "Delimiter", example: "Automatic" },
  { name: "skip_lines", label: "Title lines", example: "Automatic" },
  { name: "encoding", label: "Encoding", example: "utf-8" },
  {
    name: "date_order",
    label: "Date order",
    choices: [
      ["dmy", "Day, month, year"],
      ["mdy", "Month, day, year"],
      ["ymd", "Year, month, day"],
    ],
  },
  { name: "time_format", label: "Time format", example: "Such as %Y%m%d" },
  { name: "time_zone", label: "Time zone", example: "UTC" },
  {
    name: "decimal_mark",
    label: "Decimal mark",
    choices: [
      ["point", "Point"],
      ["comma", "Comma"],
    ],
  },
];

/** `change(options)` is called with the options that the user sets. */
export function columnFields(preview, options, change) {
  const labelOf = (name, index) =>
    preview.header ? name : `${name}: ${preview.rows[0]?.[index] ?? ""}`;
  const columns = preview.columns.map((name, index) => [index + 1, labelOf(name, index)]);

  function roleField({ name, label, hint, hue, optional }) {
    const chosen = options[name] ?? preview[name] ?? (preview.problem ? "" : "none");
    const unset = chosen === "" ? [["", optional ? "Not chosen" : "Choose a column"]] : [];
    const choices = [...unset, ...(optional ? [["none", "None"]] : []), ...columns];
    // With columns given by number, the server no longer trusts a header that it has recognised.
    const header = preview.header || options.header;
    const onchange = ({ target }) => change({ [name]: target.value, header });
    const control = select({ "data-key": name, onchange }, choices, chosen);
    return field(roleLabel(label, hue), control, hint);
  }

  if (!columns.length) return null;
  const firstRow = optionField(HEADER, { header: preview.header || options.header }, change);
  return h("div.fields", ROLES.map(roleField), firstRow);
}

/** What keeps the file from being imported. */
export function problemNotice({ problem, columns, id_column, item_column }) {
  if (columns.length && !(id_column && item_column) && problem.includes("_column")) {
    return notice(
      "info",
      "Choose the columns of the sequence and the item. If each line is a whole sequence, set the format to text under the reading options.",
    );
  }
  return notice("warning", withLabels(problem, [...ROLES, HEADER, ...OPTIONS]));
}

function optionField({ name, label, choices, example }, options, change) {
  const onchange = ({ target }) => change({ [name]: target.value || null });
  const attributes = { "data-key": name, onchange };
  const control = choices
    ? select(attributes, [AUTOMATIC, ...choices], options[name])
    : h("input", { ...attributes, value: options[name], placeholder: example });
  return field(label, control);
}

/** They wait behind a summary, unless the problem names one. */
export function optionFields(problem, options, change, disclosure) {
  const isNamed = ({ name }) => new RegExp(`\\b${name}\\b`).test(problem ?? "");
  const open = disclosure.isOpen || OPTIONS.some(isNamed);
  const ontoggle = ({ target }) => (disclosure.isOpen = target.open);
  const fields = h(
    "div.fields",
    OPTIONS.map((option) => optionField(option, options, change)),
  );
  return h("details.disclosure", { open, ontoggle }, h("summary", "Reading options"), fields);
}

/** The columns in use come first, since a wide table may have them far apart. */
export function sampleTable(preview) {
  const used = ROLES.filter(({ name }) => preview[name]).map((role) => ({
    role,
    index: preview[role.name] - 1,
  }));
  const unused = (preview.columns.length ? preview.columns : [null])
    .map((_, index) => ({ index }))
    .filter(({ index }) => !used.some((column) => column.index === index));
  const columns = [...used, ...unused];
  const look = (role) => (role ? { class: "used", style: { "--hue": role.hue } } : {});
  const heading = ({ role, index }) =>
    h("th", look(role), h("small", role?.label), preview.columns[index] ?? "First lines");
  const cells = (row) => columns.map(({ role, index }) => h("td", look(role), row[index]));
  const body = preview.rows.map((row) => h("tr", cells(row)));
  return h(
    "div.sample",
    { tabindex: 0, role: "group", "aria-label": "The first rows" },
    h("table", h("thead", h("tr", columns.map(heading))), h("tbody", body)),
  );
}

function roleLabel(label, hue) {
  return [h("i.swatch", { style: { "--hue": hue } }), label];
}
