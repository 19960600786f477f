/** From a file to patterns: in a new dataset, or added to one that is there. */

import { datasetPath, get, getAll, post, remove } from "../../api/client.js";
import { datasetLink, minerLink } from "../../links.js";
import { navigate } from "../../router.js";
import { fill, h } from "../../ui/dom.js";
import { MODELS, count, fileSize, fromPercentage } from "../../ui/format.js";
import { Outcome, field, freeName, nameInput } from "../../ui/forms.js";
import { card, pageHeader } from "../../ui/page.js";
import { Region } from "../../ui/region.js";
import { progress } from "../../ui/states.js";
import { FIRST_MINER, startMiner } from "../new-miner.js";
import { dropZone } from "./drop-zone.js";
import { columnFields, optionFields, problemNotice, sampleTable } from "./reading.js";
import { Upload } from "./upload.js";

let handedOver = null;

/** Gives this view a file that was dropped on another. */
export function handOver(file) {
  handedOver = file;
}

export async function importView({ params, signal }) {
  const dataset = params.dataset && (await get(datasetPath(params.dataset), {}, signal));
  const datasets = dataset ? [] : await getAll("datasets", signal);
  const steps = h("div.stack");

  function start(file) {
    const upload = new Upload(file);
    const target = dataset ? addition(upload, dataset) : creation(upload, datasets);
    fill(steps, importSteps(upload, target, signal));
    zone.classList.add("compact");
  }

  const zone = dropZone(signal, start);
  if (handedOver) start(handedOver);
  handedOver = null;
  const header = pageHeader({
    trail: [["Datasets", "#/"], ...(dataset ? [[dataset.name, datasetLink(dataset.name)]] : [])],
    title: dataset ? "Add data" : "Import a file",
    summary: dataset
      ? "Events of a known sequence are added to it, and the miners follow."
      : "Nothing is stored until you confirm.",
  });
  return [header, zone, steps];
}

function importSteps(upload, target, signal) {
  const outcome = new Outcome();
  const submit = h("button.button.primary", target.action);
  const disclosure = { isOpen: false };
  let preview = null;

  function change(options) {
    upload.setOptions(options);
    reading.reload();
  }

  const reading = new Region(signal, async (signal) => {
    submit.disabled = true;
    preview = await upload.preview(signal).catch(refusal);
    // The start of a file may be ambiguous, or end within a quoted cell, where the whole is fine.
    submit.disabled = preview.problem !== null && !upload.isSampled;
    return h(
      "div.stack.padded",
      columnFields(preview, upload.options, change),
      preview.problem ? problemNotice(preview) : verdict(preview, upload),
      optionFields(preview.problem, upload.options, change, disclosure),
      preview.rows.length > 0 && sampleTable(preview),
    );
  });

  const onsubmit = outcome.handle(async () => {
    const link = await target.run(preview, outcome);
    if (!signal.aborted) navigate(link);
  });
  return [
    card({ title: upload.file.name, hint: fileSize(upload.file.size) }, reading.element),
    h("form.card.confirm", { onsubmit }, h("div.fields", target.fields), submit, outcome.element),
  ];
}

/** A file that cannot be opened has no preview, but an option such as its encoding may help. */
function refusal(error) {
  if (error.status !== 422) throw error;
  return { problem: error.message, columns: [], rows: [] };
}

function verdict({ sequences, format, model, time_kind }, upload) {
  const facts = [
    `read as ${format === "text" ? "plain text" : format.toUpperCase()}`,
    model !== "certain" && MODELS[model].toLowerCase(),
    time_kind ? "ordered by time" : "in the order of the file",
  ];
  const found = `${count(sequences, "sequence")}${upload.isSampled ? " in the first lines" : ""}`;
  return h("p.verdict", h("strong", found), ` · ${facts.filter(Boolean).join(" · ")}`);
}

function send(upload, dataset, outcome) {
  return upload.send(dataset, (done) =>
    outcome.show(done < 1 ? progress("Uploading", done) : progress("Reading the file")),
  );
}

/** A target has `fields`, the label of its `action`, and `run`, which gives the link to go to. */
function addition(upload, { name }) {
  async function run(_, outcome) {
    await send(upload, name, outcome);
    const { items } = await get(`${datasetPath(name)}/miners`, { limit: 2 });
    return items.length === 1 ? minerLink(name, items[0].name, "changes") : datasetLink(name);
  }
  return { fields: [], action: `Add to ${name}`, run };
}

function creation(upload, datasets) {
  const name = nameInput(freeName(nameFrom(upload.stem), datasets));
  const share = h("input", {
    type: "number",
    min: 0.001,
    max: 100,
    step: "any",
    placeholder: "Automatic",
  });
  // What has succeeded is not done again when a later step fails and the user retries.
  let isImported = false;

  async function createDataset({ model }, outcome) {
    if (!name.readOnly) await post("datasets", { name: name.value, model: model ?? "certain" });
    name.readOnly = true;
    try {
      await send(upload, name.value, outcome);
    } catch (error) {
      // After any other error the batch may have been stored.
      if (error.status >= 400 && error.status < 500) await discard(name);
      throw error;
    }
  }

  async function run(preview, outcome) {
    if (!isImported) await createDataset(preview, outcome);
    isImported = true;
    const min_support = share.value ? fromPercentage(share.value) : null;
    return startMiner(name.value, { name: FIRST_MINER, min_support }, outcome);
  }

  const fields = [field("Dataset name", name), field("Threshold, % of sequences", share)];
  return { fields, action: "Import and find patterns", run };
}

/** Deletes the dataset that was made for a refused file, unless it has had a batch meanwhile. */
async function discard(nameControl) {
  const path = datasetPath(nameControl.value);
  if ((await get(path)).version > 0) return;
  await remove(path);
  nameControl.readOnly = false;
}

function nameFrom(stem) {
  const words = stem
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/[A-Za-z0-9]+/g) ?? ["events"];
  return words.join("-").toLowerCase().slice(0, 56);
}
