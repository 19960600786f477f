/** A search box that completes the names of a miner's items. */

import { chip } from "./chips.js";
import { fill, h } from "./dom.js";
import { percent } from "./format.js";
import { icon } from "./icons.js";

const MOST_SUGGESTIONS = 8;

export function itemSearch(miner, label, onChoose) {
  let suggestions = [];
  let active = 0;
  const list = h("div.popup", { id: "suggestions", role: "listbox", hidden: true });
  const input = h("input", {
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": "false",
    "aria-keyshortcuts": "/",
    oninput: suggest,
    onclick: suggest,
    onblur: () => show([]),
    onkeydown: handleKey,
  });

  async function suggest() {
    // Without suggestions, a name can still be typed in full.
    const items = await miner.items().catch(() => []);
    if (document.activeElement === input) show(matching(items, input.value));
  }

  function show(items, index = 0) {
    [suggestions, active] = [items, index];
    fill(list, items.map(option));
    list.hidden = items.length === 0;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", list.hidden ? "" : `suggestion-${active}`);
  }

  function option({ item, relative_support }, index) {
    const attributes = {
      id: `suggestion-${index}`,
      role: "option",
      "aria-selected": String(index === active),
      onmousedown: (event) => event.preventDefault(),
      onclick: () => choose(item),
    };
    return h("div", attributes, chip(item), h("small", percent(relative_support)));
  }

  function choose(item) {
    input.value = "";
    show([]);
    onChoose(item);
  }

  async function handleKey(event) {
    if (event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) event.preventDefault();
    if (move && list.hidden) {
      await suggest();
    } else if (move) {
      show(suggestions, (active + move + suggestions.length) % suggestions.length);
    } else if (event.key === "Escape") {
      show([]);
    } else if (event.key === "Enter") {
      if (list.hidden && input.value) await suggest();
      const item = suggestions[active]?.item ?? input.value.trim();
      if (item) choose(item);
    }
  }

  function focusOnSlash(event) {
    if (event.key !== "/" || event.target.matches("input:not([type=radio]), textarea")) return;
    event.preventDefault();
    input.focus();
  }

  addEventListener("keydown", focusOnSlash, { signal: miner.signal });
  return h("div.search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"), list);
}

/** That very name comes first, then those that start with it. Ties stay in order of support. */
function matching(items, text) {
  const wanted = text.trim().toLowerCase();
  const closeness = ({ item }) => {
    const name = item.toLowerCase();
    return (item === text) + (name === wanted) + name.startsWith(wanted);
  };
  return items
    .filter(({ item }) => item.toLowerCase().includes(wanted))
    .sort((one, other) => closeness(other) - closeness(one))
    .slice(0, MOST_SUGGESTIONS);
}
