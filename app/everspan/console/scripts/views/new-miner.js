/** A form for another miner of a dataset. */

import { datasetPath, get, getAll } from "../api/client.js";
import { createMiner } from "../api/threshold.js";
import { datasetLink, minerLink } from "../links.js";
import { navigate } from "../router.js";
import { h } from "../ui/dom.js";
import { toPercentage } from "../ui/format.js";
import { Outcome, field, freeName, nameInput } from "../ui/forms.js";
import { pageHeader } from "../ui/page.js";
import { progress } from "../ui/states.js";
import { optionFields, optionGroup, rethrowWithLabels } from "./miner/options.js";

export const FIRST_MINER = "patterns";

export async function newMinerView({ params, signal }) {
  const path = datasetPath(params.dataset);
  const [dataset, miners] = await Promise.all([
    get(path, {}, signal),
    getAll(`${path}/miners`, signal),
  ]);
  const name = nameInput(freeName(FIRST_MINER, miners));
  const options = optionFields(dataset, null);
  const outcome = new Outcome();
  const onsubmit = outcome.handle(async () => {
    const given = Object.entries(options.read()).filter(([, value]) => value !== null);
    const settings = { name: name.value, ...Object.fromEntries(given) };
    const link = await startMiner(dataset.name, settings, outcome);
    if (!signal.aborted) navigate(link);
  });
  const trail = [
    ["Datasets", "#/"],
    [dataset.name, datasetLink(dataset.name)],
  ];
  return [
    pageHeader({ trail, title: "New miner", summary: "Every option may be left empty." }),
    h(
      "form.card.options",
      { onsubmit },
      optionGroup("Miner", "How it is known here and in the API.", field("Name", name)),
      options.groups,
      h("footer", outcome.element, h("button.button.primary", "Find patterns")),
    ),
  ];
}

/** Creates a miner, shows how the search for its threshold goes, and gives its link. */
export async function startMiner(dataset, settings, outcome) {
  const search = new AbortController();
  const label = h("span");
  const cancel = h(
    "button.button.small",
    { type: "button", onclick: () => search.abort() },
    "Cancel",
  );
  const running = h("div.running", progress(label), cancel);

  function onTrial(share) {
    label.textContent = `Choosing a threshold: trying ${toPercentage(share)}% of the sequences`;
    // A click on Cancel is lost if the button is replaced while it is pressed.
    if (!running.isConnected) outcome.show(running);
  }

  await createMiner(dataset, settings, onTrial, search.signal).catch((error) => {
    if (error.name !== "AbortError") rethrowWithLabels(error);
    throw new DOMException("Cancelled. The data is kept: give a threshold to go on.", "AbortError");
  });
  return minerLink(dataset, settings.name);
}
