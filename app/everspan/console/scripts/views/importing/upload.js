/** A file on its way to the server, with the options that it is read by. */

import { datasetPath, request } from "../../api/client.js";

export const FORMATS = ["csv", "tsv", "parquet", "spmf", "text", "json", "jsonl"];

const LARGEST_WHOLE_PREVIEW = 8_000_000;
const SAMPLE_BYTES = 1_000_000;
const LINE_BY_LINE = /\.(csv|tsv|txt|spmf|jsonl|ndjson)$/i;
const NEWLINE = 10;

export class Upload {
  /** The reading options that the user has set. */
  options = {};
  #key = randomKey();

  constructor(file) {
    this.file = file;
    const [, stem, suffix = ""] = file.name.match(/^(.*?)(?:\.(\w+))?(?:\.gz)?$/is);
    this.stem = stem;
    // The server sees the content, but not the name.
    if (FORMATS.includes(suffix.toLowerCase())) this.options.format = suffix.toLowerCase();
  }

  /** Whether previews are of the start alone, so that each change does not send it all again. */
  get isSampled() {
    return this.file.size > LARGEST_WHOLE_PREVIEW && LINE_BY_LINE.test(this.file.name);
  }

  setOptions(changes) {
    Object.assign(this.options, changes);
    this.#key = randomKey();
  }

  async preview(signal) {
    const file = this.isSampled ? await firstLines(this.file) : this.file;
    return (await request("POST", "previews", { file, query: this.options, signal })).body;
  }

  /** Sending again after a lost answer does not import the file twice. */
  async send(dataset, onProgress) {
    const headers = { "Idempotency-Key": this.#key };
    const options = { file: this.file, query: this.options, headers, onProgress };
    return (await request("POST", `${datasetPath(dataset)}/imports`, options)).body;
  }
}

async function firstLines(file) {
  const bytes = new Uint8Array(await file.slice(0, SAMPLE_BYTES).arrayBuffer());
  const end = bytes.lastIndexOf(NEWLINE, -2) + 1;
  // In UTF-16, a zero byte completes the newline.
  return end ? file.slice(0, bytes[end] === 0 ? end + 1 : end) : file;
}

/** crypto.randomUUID is missing on a page that is served over plain HTTP to another machine. */
function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
