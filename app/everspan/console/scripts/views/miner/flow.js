/** The commonest ways on from an item or a pattern. */

import { flowChart } from "../../charts/flow.js";
import { parsePattern } from "../../patterns.js";
import { navigate } from "../../router.js";
import { chip, eventChips } from "../../ui/chips.js";
import { h } from "../../ui/dom.js";
import { select } from "../../ui/forms.js";
import { itemSearch } from "../../ui/item-search.js";
import { card } from "../../ui/page.js";
import { Region } from "../../ui/region.js";
import { emptyState } from "../../ui/states.js";
import { noPatterns } from "./patterns.js";

const SIZES = {
  steps: { label: "Steps", choices: [1, 2, 3, 4, 5, 6], usual: 4 },
  branches: { label: "Branches", choices: [1, 2, 3, 4, 5, 8], usual: 3 },
};
const NODES_PER_BRANCH = 3;
const CANDIDATE_STARTS = 10;

const EXPLANATION =
  "A sequence counts in every branch that it takes, so branches overlap and do not add up. " +
  "Percentages are of the step before, and + is an item at the same time. " +
  "Choose a step to go on from it.";

export function flowTab(miner, query) {
  const size = (name) =>
    SIZES[name].choices.find((value) => String(value) === query.get(name)) ?? SIZES[name].usual;
  const linkOf = (pattern) =>
    miner.link("flow", { ...query.pick(Object.keys(SIZES)), pattern: JSON.stringify(pattern) });
  let start = query.get("pattern") ? parsePattern(query.get("pattern")) : [];

  const picture = new Region(miner.signal, async (signal) => {
    if (!start.length) {
      const items = await miner.read("children", { limit: CANDIDATE_STARTS }, signal);
      if (!items.total) return h("section.card", noPatterns(miner, items));
      start = richest(items.items).pattern;
    }
    const tree = await grow(miner, start, size("steps"), size("branches"), signal);
    const open = h("a.button.small", { href: miner.patternLink(start) }, "Open the pattern");
    return card(
      { title: trail(start, linkOf), actions: open },
      tree.branches.length
        ? [h("div.scroller", flowChart(tree, linkOf)), h("p.footnote", EXPLANATION)]
        : deadEnd(tree),
    );
  });
  query.onChange(() => picture.reload());
  miner.onResult(() => picture.refresh());

  const sizeSelect = ([name, { label, choices }]) => {
    const onchange = ({ target }) => query.update({ [name]: target.value });
    const options = choices.map((value) => [value, value]);
    return h("label.inline", label, select({ onchange }, options, size(name)));
  };
  const search = itemSearch(miner, "Start from an item", (item) => navigate(linkOf([[item]])));
  return [h("div.toolbar", search, Object.entries(SIZES).map(sizeSelect)), picture.element];
}

/** The commonest item is often the last of its sequences, so this one makes a better start. */
function richest(items) {
  const score = ({ support, children }) => support * children;
  return items.reduce((best, item) => (score(item) > score(best) ? item : best));
}

/** Level by level, keeping the commonest nodes of each so that the picture stays readable. */
async function grow(miner, pattern, steps, branches, signal) {
  const root = { pattern, item: pattern.at(-1).join(" + "), children: 1 };
  let level = [root];
  for (let step = 0; step < steps; step++) {
    const parents = level.filter(({ children }) => children > 0);
    const read = (parent) =>
      miner.read("children", { pattern: JSON.stringify(parent.pattern), limit: branches }, signal);
    const pages = await Promise.all(parents.map(read));
    if (step === 0) root.support = pages[0].support;
    level = pages
      .flatMap(({ items }) => items)
      .sort((one, other) => other.support - one.support)
      .slice(0, NODES_PER_BRANCH * branches);
    parents.forEach((parent, index) => {
      parent.branches = pages[index].items.filter((child) => level.includes(child));
    });
  }
  return root;
}

/** The start, where each step leads back to the flow from there. */
function trail(pattern, linkOf) {
  const step = (event, index) =>
    h(
      "a.step",
      { href: linkOf(pattern.slice(0, index + 1)) },
      eventChips(event.map((item) => chip(item))),
    );
  return h("span.pattern", h("span.lead", "After"), pattern.map(step));
}

function deadEnd({ support }) {
  const reason =
    support === null ? "This start is not frequent." : "Nothing frequent follows this.";
  return emptyState("flow", "The flow ends here", `${reason} Go back, or start from another item.`);
}
