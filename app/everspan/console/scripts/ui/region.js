/** Parts of a page that load by themselves, and show their errors in place. */

import { sleep } from "../timing.js";
import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { failure, skeleton } from "./states.js";

const LARGEST_PAGE = 1000;

export class Region {
  element = h("div.region", skeleton());
  #signal;
  #load;
  #running = null;
  #isStale = false;

  /** `load(signal, isLive)` gives the content. */
  constructor(signal, load) {
    this.#signal = signal;
    this.#load = load;
    this.reload();
  }

  /** For the user's actions: a load that is under way is no longer wanted. */
  reload(load = this.#load) {
    this.#running?.abort();
    this.element.ariaBusy = "true";
    return this.#run(load, false);
  }

  /** For news: it waits its turn, or a stream of batches would keep any load from finishing. */
  async refresh() {
    if (this.#running) this.#isStale = true;
    else await this.#run(this.#load, true);
  }

  async #run(load, isLive) {
    this.#running = new AbortController();
    this.#isStale = false;
    const signal = AbortSignal.any([this.#signal, this.#running.signal]);
    let content;
    try {
      content = await load(signal, isLive);
    } catch (error) {
      content = failure(error, () => this.reload());
    }
    // A click is lost if its button is replaced while it is pressed.
    while (isLive && this.element.matches(":active")) await sleep(50);
    if (signal.aborted) return;
    fill(this.element, content);
    this.element.ariaBusy = null;
    this.#running = null;
    if (this.#isStale) this.refresh();
  }
}

/**
 * A region for a paged list, of which the browser holds only what the user has asked to see.
 * `present(page, earlier)` gets all items so far and, after news, those that were shown before.
 */
export function listing(signal, { fetchPage, present, size = 50 }) {
  let shown = [];

  const region = new Region(signal, async (signal, isLive) => {
    const limit = isLive ? Math.min(Math.max(size, shown.length), LARGEST_PAGE) : size;
    return draw(await fetchPage({ limit }, signal), isLive ? shown : null);
  });

  function draw(page, earlier) {
    shown = page.items;
    const onclick = () => region.reload((signal) => extend(page, signal));
    const extent = page.total && h("span", `${number(shown.length)} of ${number(page.total)}`);
    const more = h("footer.more", h("button.button", { onclick }, "Show more"), extent);
    return [present(page, earlier), page.next_cursor && more];
  }

  async function extend(page, signal) {
    const next = await fetchPage({ limit: size, cursor: page.next_cursor }, signal);
    return draw({ ...next, items: [...page.items, ...next.items] }, null);
  }

  return region;
}
