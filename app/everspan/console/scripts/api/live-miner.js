/** A miner that is followed as batches arrive. */

import { minerLink } from "../links.js";
import { poll } from "../timing.js";
import { datasetPath, get, minerPath, requestResult } from "./client.js";

const BUSY_PAUSE = 400;
const IDLE_PAUSE = 1500;
const MOST_ITEMS = 10_000;

export class LiveMiner extends EventTarget {
  /** Why the last look at the miner failed, if it did. */
  outage = null;
  #items = null;

  /** Follows the miner until the signal is aborted. */
  static async open(datasetName, name, signal) {
    const [dataset, state] = await Promise.all([
      get(datasetPath(datasetName), {}, signal),
      get(minerPath(datasetName, name), {}, signal),
    ]);
    const miner = new LiveMiner(dataset, state, signal);
    const pause = () => (miner.state.job ? BUSY_PAUSE : IDLE_PAUSE);
    poll(signal, pause, () => miner.check());
    return miner;
  }

  constructor(dataset, state, signal) {
    super();
    this.dataset = dataset;
    this.state = state;
    this.signal = signal;
    this.path = minerPath(dataset.name, state.name);
  }

  get isUncertain() {
    return this.dataset.model !== "certain";
  }

  link(tab, query) {
    return minerLink(this.dataset.name, this.state.name, tab, query);
  }

  patternLink(pattern, tab = "pattern") {
    return this.link(tab, { pattern: JSON.stringify(pattern) });
  }

  /** After each look at the miner. */
  onCheck(listener) {
    this.addEventListener("check", () => listener());
  }

  /** When it has a new result, or when the server is back after an outage. */
  onResult(listener) {
    this.addEventListener("result", () => listener());
  }

  async check() {
    const before = this.outage ? null : resultIdentity(this.state);
    try {
      this.state = await get(this.path, {}, this.signal);
      this.outage = null;
    } catch (error) {
      if (this.signal.aborted) return;
      this.outage = error;
    }
    if (!this.outage && this.state.version !== null && resultIdentity(this.state) !== before) {
      this.#items = null;
      this.dispatchEvent(new Event("result"));
    }
    this.dispatchEvent(new Event("check"));
  }

  async read(route, query, signal) {
    return (await requestResult(`${this.path}/${route}`, { query, signal })).body;
  }

  /** The most frequent items, as children of the empty pattern. */
  async items() {
    this.#items ??= this.read("children", { limit: MOST_ITEMS }, this.signal);
    try {
      return (await this.#items).items;
    } catch (error) {
      this.#items = null;
      throw error;
    }
  }
}

/** New options give a new result at the same version, so they count too. */
function resultIdentity(state) {
  return JSON.stringify({ ...state, status: null, job: null, error: null, dataset_version: null });
}
