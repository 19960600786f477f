/** Changing or deleting a miner. */

import { patch, remove } from "../../api/client.js";
import { datasetLink } from "../../links.js";
import { navigate } from "../../router.js";
import { confirmDeletion } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { Outcome } from "../../ui/forms.js";
import { optionFields, rethrowWithLabels } from "./options.js";

export function settingsTab(miner) {
  const options = optionFields(miner.dataset, miner.state);
  const initial = options.read();
  const outcome = new Outcome();

  const onsubmit = outcome.handle(async () => {
    // What the user left alone is not sent, so it cannot undo a change made elsewhere.
    const isChanged = ([name, value]) => JSON.stringify(value) !== JSON.stringify(initial[name]);
    const changes = Object.fromEntries(Object.entries(options.read()).filter(isChanged));
    await patch(miner.path, changes).catch(rethrowWithLabels);
    navigate(miner.link("patterns"));
  });
  const onclick = outcome.handle(async () => {
    const consequence = "Its results, jobs and schedules go with it, and the data stays.";
    if (!(await confirmDeletion(miner.state.name, consequence))) return;
    await remove(miner.path);
    navigate(datasetLink(miner.dataset.name));
  });

  return h(
    "form.card.options",
    { onsubmit },
    options.groups,
    h(
      "footer",
      outcome.element,
      h("button.button.quiet", { type: "button", onclick }, "Delete the miner"),
      h("p.muted", "New options mine afresh, and discard the earlier results."),
      h("button.button.primary", "Save"),
    ),
  );
}
