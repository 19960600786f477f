/** Addresses live after the #, so the items in them never reach a server's log. */

import { h } from "./ui/dom.js";
import { emptyState, failure } from "./ui/states.js";

/** The parameters of the address. Changing them does not rebuild the view. */
class Query extends EventTarget {
  #path;
  #parameters;

  constructor(path, search) {
    super();
    this.#path = path;
    this.#parameters = new URLSearchParams(search);
  }

  get(name) {
    return this.#parameters.get(name);
  }

  getAll(name) {
    return this.#parameters.getAll(name);
  }

  /** Those of the named parameters that are given, as lists of values. */
  pick(names) {
    const given = names.filter((name) => this.#parameters.has(name));
    return Object.fromEntries(given.map((name) => [name, this.getAll(name)]));
  }

  /** A list repeats its parameter, and null or "" removes it. */
  update(changes) {
    for (const [name, values] of Object.entries(changes)) {
      this.#parameters.delete(name);
      for (const value of [values].flat()) {
        if (value !== null && value !== "") this.#parameters.append(name, value);
      }
    }
    const search = this.#parameters.size ? `?${this.#parameters}` : "";
    history.replaceState(null, "", `#${this.#path}${search}`);
    this.dispatchEvent(new Event("change"));
  }

  onChange(listener) {
    this.addEventListener("change", () => listener());
  }
}

/** Go to an address, or show the present one afresh. */
export function navigate(link = location.hash) {
  if (link === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = link;
}

/**
 * A view is a function of `{path, params, query, signal}` that gives its content, or a promise of
 * it. The signal is aborted when the user leaves.
 */
export function startRouter(routes, outlet, onRoute) {
  let visit = null;

  async function show({ moveFocus }) {
    visit?.abort();
    visit = new AbortController();
    const { signal } = visit;
    const [, path, search] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
    const { view, params } = resolve(routes, path || "/");
    const route = { path: path || "/", params, query: new Query(path, search), signal };
    onRoute(route);
    let content;
    try {
      content = await view(route);
    } catch (error) {
      content = error.status === 404 ? missing(error.message) : failure(error, () => navigate());
    }
    if (signal.aborted) return;
    outlet.replaceChildren(h("div.page", content));
    const heading = outlet.querySelector("h1")?.textContent;
    document.title = heading ? `${heading} · Everspan` : "Everspan";
    scrollTo(0, 0);
    if (moveFocus) outlet.focus({ preventScroll: true });
  }

  addEventListener("hashchange", () => show({ moveFocus: true }));
  show({ moveFocus: false });
}

export function missing(detail = "There is no page at this address.") {
  const home = h("a.button", { href: "#/" }, "Go to the datasets");
  return emptyState("search", "Not found", detail, home);
}

function resolve(routes, path) {
  for (const [pattern, view] of routes) {
    const match = path.match(`^${pattern}$`);
    if (match) return { view, params: match.groups ?? {} };
  }
  return { view: () => missing(), params: {} };
}
