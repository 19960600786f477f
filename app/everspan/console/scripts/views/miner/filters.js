/** The filters of a miner's lists. They live in the address, under the names that the API uses. */

import { navigate } from "../../router.js";
import { chip } from "../../ui/chips.js";
import { fill, h } from "../../ui/dom.js";
import { fromPercentage, toPercentage } from "../../ui/format.js";
import { field, segmented, select } from "../../ui/forms.js";
import { icon } from "../../ui/icons.js";
import { itemSearch } from "../../ui/item-search.js";
import { listing } from "../../ui/region.js";
import { emptyState } from "../../ui/states.js";

const PLACES = {
  contains: "Contains",
  starts_with: "Starts with",
  ends_with: "Ends with",
  excludes: "Without",
};
const KINDS = [
  [null, "All", "Every frequent pattern"],
  ["closed", "Closed", "Leave out a pattern if a longer one has the same support"],
  ["maximal", "Maximal", "Only patterns that are not part of a longer one"],
  ["generators", "Generators", "Leave out a pattern if a shorter one has the same support"],
];
const LIMITS = ["min_length", "max_length", "min_support", "min_count", "min_probability"];

export const FILTERS = ["kind", ...Object.keys(PLACES), ...LIMITS];

/** A list from one of the miner's routes, which follows both the address and new results. */
export function liveListing(miner, query, options) {
  const region = listing(miner.signal, options);
  query.onChange(() => region.reload());
  miner.onResult(() => region.refresh());
  return region.element;
}

/** `fields` join those under "Filters", and `tools` end the bar. */
export function filterBar(miner, query, { fields = [], tools = [] }) {
  const place = select({ "aria-label": "Where the item is" }, Object.entries(PLACES));
  const search = itemSearch(miner, "Search for an item", (item) =>
    query.update({ [place.value]: [...query.getAll(place.value), item] }),
  );
  const kinds = segmented("Kind", KINDS, query.get("kind"), (kind) => query.update({ kind }));
  const limits = h(
    "div.fields.limits",
    numberField(query, "min_length", "Fewest items"),
    numberField(query, "max_length", "Most items"),
    shareField(query, "min_support", "Least support, %"),
    numberField(query, "min_count", "Least support, sequences"),
    miner.isUncertain && shareField(query, "min_probability", "Least probability, %"),
    fields,
  );
  const chosen = h("div.chosen");
  const showChosen = () => fill(chosen, chosenItems(query));
  showChosen();
  query.onChange(showChosen);
  const bar = h("div.toolbar", h("div.joined", place, search), kinds, toggleFor(limits), tools);
  return h("div.filters", bar, limits, chosen);
}

export function numberField(query, name, label, { min = 1, step = 1 } = {}) {
  const onchange = ({ target }) =>
    target.reportValidity() && query.update({ [name]: target.value });
  return field(label, h("input", { type: "number", min, step, value: query.get(name), onchange }));
}

export function shareField(query, name, label) {
  const onchange = ({ target }) =>
    target.reportValidity() && query.update({ [name]: fromPercentage(target.value) || null });
  const value = query.get(name) && toPercentage(query.get(name));
  return field(
    label,
    h("input", { type: "number", min: 0, max: 100, step: "any", value, onchange }),
  );
}

/** The first of the choices is the default, and its value is "". */
export function sortSelect(query, choices) {
  const onchange = ({ target }) => query.update({ sort: target.value });
  return select({ "aria-label": "Order", onchange }, choices, query.get("sort"));
}

/** What to show for an empty list if filters are the reason. */
export function filteredOut(query, names, things) {
  if (!Object.keys(query.pick(names)).length) return null;
  function clear() {
    query.update(Object.fromEntries(names.map((name) => [name, null])));
    navigate();
  }
  const button = h("button.button", { onclick: clear }, "Clear the filters");
  return emptyState("search", `No ${things} match`, "None passes all of the filters.", button);
}

/** The button that shows the limits, and counts those that are set. */
function toggleFor(limits) {
  const isSet = (input) => (input.type === "checkbox" ? input.checked : input.value !== "");
  const tally = h("span.tally");
  const recount = () =>
    fill(tally, [...limits.querySelectorAll("input")].filter(isSet).length || null);
  const onclick = () => setOpen(limits.hidden);
  const button = h("button.button", { onclick }, icon("filter"), "Filters", tally);
  function setOpen(isOpen) {
    limits.hidden = !isOpen;
    button.ariaExpanded = String(isOpen);
  }
  limits.addEventListener("change", recount);
  recount();
  setOpen(false);
  return button;
}

function chosenItems(query) {
  return Object.entries(PLACES).flatMap(([name, label]) =>
    query.getAll(name).map((item, index, items) => {
      const onclick = () => query.update({ [name]: items.toSpliced(index, 1) });
      const attributes = { onclick, "aria-label": `Remove the filter: ${label} ${item}` };
      return h("button.token", attributes, label, chip(item), icon("close"));
    }),
  );
}
