/** The way to every dataset, and to the miners of the one that is open. */

import { datasetPath, getAll } from "../api/client.js";
import { forgetKey, hasKey } from "../api/key.js";
import { datasetLink, importLink, minerLink } from "../links.js";
import { navigate } from "../router.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { switchTheme } from "../ui/theme.js";

export class Sidebar {
  #pages = h("div.links");
  #datasets = h("div.links.datasets");
  #tools = h("div.links");
  #toggle = h(
    "button.button.quiet.toggle",
    { "aria-label": "Menu", onclick: () => this.#setOpen(this.#toggle.ariaExpanded !== "true") },
    icon("menu"),
  );

  element = h(
    "aside.sidebar",
    h(
      "header",
      h("a.brand", { href: "#/" }, h("img", { src: "console/icon.svg", alt: "" }), "Everspan"),
      this.#toggle,
    ),
    h("nav", { "aria-label": "Main" }, this.#pages, this.#datasets, this.#tools),
  );

  async follow({ path, params, signal }) {
    this.#setOpen(false);
    fill(
      this.#pages,
      entry("#/", "home", "Datasets", path === "/"),
      entry(importLink(), "upload", "Import a file", path === "/import"),
      entry("#/jobs", "clock", "Jobs", path === "/jobs"),
    );
    try {
      fill(this.#datasets, await datasetEntries(params, signal));
    } catch {
      // The view makes the same calls, and shows why they fail.
    }
    fill(this.#tools, tools());
  }

  /** A narrow window shows the links only on request. */
  #setOpen(isOpen) {
    this.#toggle.ariaExpanded = String(isOpen);
  }
}

async function datasetEntries(open, signal) {
  const datasets = await getAll("datasets", signal);
  const isThere = datasets.some(({ name }) => name === open.dataset);
  const miners = isThere ? await getAll(`${datasetPath(open.dataset)}/miners`, signal) : [];
  const minerEntry = ({ name }) =>
    entry(minerLink(open.dataset, name), null, name, name === open.miner);
  return datasets.map(({ name }) => [
    entry(datasetLink(name), "dataset", name, name === open.dataset && !open.miner),
    name === open.dataset && h("div.links.miners", miners.map(minerEntry)),
  ]);
}

function tools() {
  function changeKey() {
    forgetKey();
    navigate();
  }
  return [
    entry("docs", "book", "API reference", false),
    hasKey() && h("button", { onclick: changeKey }, icon("key"), "Forget the API key"),
    h("button", { onclick: switchTheme }, icon("theme"), "Light or dark"),
  ];
}

function entry(href, symbol, label, isCurrent) {
  const attributes = { href, "aria-current": isCurrent && "page" };
  return h("a", attributes, symbol && icon(symbol), h("span", label));
}
