/** A miner's schedules and jobs. */

import { getAll, post, remove } from "../../api/client.js";
import { poll } from "../../timing.js";
import { h } from "../../ui/dom.js";
import { moment } from "../../ui/format.js";
import { Outcome, field, select } from "../../ui/forms.js";
import { card, table } from "../../ui/page.js";
import { Region } from "../../ui/region.js";
import { jobList } from "../jobs.js";

const PAUSE = 10_000;
const ACTIONS = { remine: "Mine afresh", update: "Update" };

export function upkeepTab(miner) {
  return [schedulesCard(miner), jobsCard(miner)];
}

function jobsCard(miner) {
  const owner = { dataset: miner.dataset.name, miner: miner.state.name };
  const { region, outcome } = jobList(miner.signal, () => owner);
  const starter = (route, label) => {
    const onclick = outcome.handle(async () => {
      await post(`${miner.path}/${route}`);
      await Promise.all([region.refresh(), miner.check()]);
    });
    return h("button.button", { onclick }, label);
  };
  const heading = {
    title: "Jobs",
    hint: "Mining afresh also checks the incremental result.",
    actions: [starter("refresh", "Update now"), starter("remine", "Mine afresh")],
  };
  return card(heading, outcome.element, region.element);
}

function schedulesCard(miner) {
  const path = `${miner.path}/schedules`;
  const outcome = new Outcome();
  const removeButton = ({ id }) => {
    const onclick = outcome.handle(async () => {
      await remove(`${path}/${id}`);
      await list.reload();
    });
    return h("button.button.small", { onclick, "aria-label": `Remove schedule ${id}` }, "Remove");
  };
  const list = new Region(miner.signal, async (signal) => {
    const schedules = await getAll(path, signal);
    return schedules.length > 0 && scheduleTable(schedules, removeButton);
  });
  poll(
    miner.signal,
    () => PAUSE,
    () => list.refresh(),
  );
  const form = scheduleForm(outcome, async (schedule) => {
    await post(path, schedule);
    await list.reload();
  });
  const hint =
    "Run a job at set times, such as @hourly, @weekly or 30 2 * * * (at 2:30 each night).";
  return card({ title: "Schedules", hint }, list.element, form, outcome.element);
}

function scheduleTable(schedules, removeButton) {
  const when = ({ cron, timezone }) => [h("code", cron), " ", h("span.muted", timezone)];
  const columns = [
    { label: "Action", cell: ({ action }) => h("strong", ACTIONS[action]) },
    { label: "When", kind: "main", cell: when },
    {
      label: "Last run",
      kind: "number",
      cell: ({ last_run_at }) => (last_run_at ? moment(last_run_at) : "never"),
    },
    { label: "Next run", kind: "number", cell: ({ next_run_at }) => moment(next_run_at) },
    { kind: "number", cell: removeButton },
  ];
  return table(columns, schedules);
}

function scheduleForm(outcome, add) {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const action = select({}, Object.entries(ACTIONS));
  const cron = h("input", { required: true, value: "@daily", spellcheck: "false" });
  const zone = h("input", { required: true, value: timeZone, spellcheck: "false" });
  const onsubmit = outcome.handle(() =>
    add({ action: action.value, cron: cron.value.trim(), timezone: zone.value.trim() }),
  );
  const fields = [field("Action", action), field("When, as cron", cron), field("Time zone", zone)];
  const submit = h("button.button", "Add the schedule");
  return h("form.confirm", { onsubmit }, h("div.fields", fields), submit);
}
