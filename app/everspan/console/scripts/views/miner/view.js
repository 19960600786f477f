/** The frame around a miner's tabs: its name, its state, and what to do while it has no result. */

import { post } from "../../api/client.js";
import { LiveMiner } from "../../api/live-miner.js";
import { datasetLink, importLink } from "../../links.js";
import { missing } from "../../router.js";
import { fill, h } from "../../ui/dom.js";
import { count } from "../../ui/format.js";
import { Outcome } from "../../ui/forms.js";
import { icon } from "../../ui/icons.js";
import { linkButton, pageHeader } from "../../ui/page.js";
import { badge, emptyState, failure, notice } from "../../ui/states.js";
import { cancelButton, jobProgress } from "../jobs.js";
import { patternTab } from "../pattern/view.js";
import { changesTab } from "./changes.js";
import { flowTab } from "./flow.js";
import { describeOptions } from "./options.js";
import { patternsTab } from "./patterns.js";
import { rulesTab } from "./rules.js";
import { settingsTab } from "./settings.js";
import { upkeepTab } from "./upkeep.js";

/** `content(miner, query)` gives a tab's content. One without a label is `under` another. */
const TABS = [
  { name: "patterns", label: "Patterns", symbol: "patterns", content: patternsTab },
  { name: "pattern", under: "patterns", content: patternTab },
  { name: "flow", label: "Flow", symbol: "flow", content: flowTab },
  { name: "rules", label: "Rules", symbol: "rules", content: rulesTab },
  { name: "changes", label: "Changes", symbol: "changes", content: changesTab },
  { name: "jobs", label: "Jobs", symbol: "clock", content: upkeepTab, always: true },
  { name: "settings", label: "Settings", symbol: "settings", content: settingsTab, always: true },
];

export async function minerView({ params, query, signal }) {
  const tab = TABS.find(({ name }) => name === (params.tab ?? "patterns"));
  if (!tab) return missing();
  const miner = await LiveMiner.open(params.dataset, params.miner, signal);
  const outcome = new Outcome();
  const status = h("span", { role: "status" });
  const summary = h("span");
  const alerts = h("div.outcome");
  const body = h("div.stack");
  let shownState = null;
  let hasContent = false;

  function update() {
    const state = JSON.stringify([miner.state, miner.outage?.message]);
    // A click on Cancel is lost if the button is replaced while it is pressed.
    if (state === shownState || body.matches(":active")) return;
    shownState = state;
    fill(status, badge(statusOf(miner)));
    fill(summary, summarise(miner));
    fill(alerts, alertOf(miner, outcome));
    if (hasContent) return;
    hasContent = tab.always || miner.state.version !== null;
    fill(body, hasContent ? contentOf(tab, miner, query) : firstJob(miner, outcome));
  }

  update();
  miner.onCheck(update);
  const header = pageHeader({
    trail: [
      ["Datasets", "#/"],
      [params.dataset, datasetLink(params.dataset)],
    ],
    title: params.miner,
    status,
    summary,
    actions: linkButton(importLink(params.dataset), "upload", "Add data"),
  });
  return [header, tabBar(miner, tab), alerts, outcome.element, body];
}

function contentOf(tab, miner, query) {
  try {
    return tab.content(miner, query);
  } catch (error) {
    return failure(error);
  }
}

function tabBar(miner, open) {
  const link = ({ name, label, symbol }) => {
    const isOpen = name === (open.under ?? open.name);
    return h(
      "a",
      { href: miner.link(name), "aria-current": isOpen && "page" },
      icon(symbol),
      label,
    );
  };
  return h("nav.tabs", { "aria-label": "Miner" }, TABS.filter(({ label }) => label).map(link));
}

function statusOf({ state, outage }) {
  if (!outage) return state.status;
  return outage.status === 404 ? "deleted" : "offline";
}

function summarise({ state, dataset }) {
  const { patterns, sequences, version } = state;
  const result =
    version !== null &&
    h(
      "span.result",
      h("strong", count(patterns, "pattern")),
      ` in ${count(sequences, "sequence")} at version ${version}`,
    );
  return [result, describeOptions(state, dataset).map((words) => h("span.tag", words))];
}

function alertOf(miner, outcome) {
  if (miner.outage) return notice("warning", miner.outage.message);
  const { status, error, version, dataset_version } = miner.state;
  const onclick = outcome.handle(async () => {
    await post(`${miner.path}/refresh`);
    await miner.check();
  });
  const update = (label) => h("button.button.small", { onclick }, label);
  if (status === "failed") {
    const settings = h("a.button.small", { href: miner.link("settings") }, "Change the settings");
    return notice("danger", `The last job ended early: ${error.detail}`, settings, update("Retry"));
  }
  if (status !== "behind" || version === null) return null;
  const lag = `These results are of version ${version}, and the data is at ${dataset_version}.`;
  return notice("info", lag, update("Update now"));
}

function firstJob(miner, outcome) {
  const { job } = miner.state;
  if (!job) return emptyState("patterns", "No result yet", "It will show here once it is mined.");
  const running = h(
    "div.running",
    jobProgress(job),
    cancelButton(job, outcome, () => miner.check()),
  );
  const explanation = "You may leave this page; the job goes on.";
  return h("section.card", emptyState("patterns", "Finding the patterns", explanation, running));
}
