/** Calls to the public API. A 401 asks the user for a key, and the call is then made again. */

import { authorization, requireKey } from "./key.js";

/** A problem document, or with status 0 a server that did not answer. */
class ApiError extends Error {
  constructor({ status, code, detail, cause }) {
    super(detail, { cause });
    this.status = status;
    this.code = code;
  }
}

export const datasetPath = (dataset) => `datasets/${dataset}`;

export const minerPath = (dataset, miner) => `${datasetPath(dataset)}/miners/${miner}`;

/**
 * Gives `{status, body, header}`. The body is JSON unless `responseType` says otherwise.
 * It uses XMLHttpRequest because fetch cannot report the progress of an upload.
 */
export async function request(method, path, options = {}) {
  for (;;) {
    const credentials = authorization();
    const answer = await send(method, path, credentials, options);
    if (answer.status < 400) return answer;
    const error = await toError(answer);
    if (answer.status !== 401) throw error;
    await requireKey(credentials);
  }
}

/** The answer of a read route, however long the job takes that it waits for. */
export async function requestResult(path, options) {
  for (;;) {
    const answer = await request("GET", path, options);
    if (answer.status !== 202) return answer;
  }
}

export async function get(path, query, signal) {
  return (await request("GET", path, { query, signal })).body;
}

export async function post(path, json, signal) {
  return (await request("POST", path, { json, signal })).body;
}

export async function patch(path, json, signal) {
  return (await request("PATCH", path, { json, signal })).body;
}

export async function remove(path) {
  await request("DELETE", path);
}

/** The items on all pages of a list. */
export async function getAll(path, signal) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { limit: 1000, cursor }, signal);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

function send(method, path, credentials, options) {
  const { query, json, file, headers, signal, onProgress, responseType = "json" } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const call = new XMLHttpRequest();
    const abort = () => call.abort();
    call.open(method, addressOf(path, query));
    call.responseType = responseType;
    for (const [name, value] of Object.entries({ ...credentials, ...headers })) {
      call.setRequestHeader(name, value);
    }
    if (json) call.setRequestHeader("Content-Type", "application/json");
    if (file) call.setRequestHeader("Content-Type", "application/octet-stream");
    if (onProgress) call.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    call.onload = () => {
      const header = (name) => call.getResponseHeader(name);
      resolve({ status: call.status, body: call.response, header });
    };
    call.onerror = () => reject(new ApiError({ status: 0, detail: "The server does not answer." }));
    call.onabort = () => reject(new DOMException("The call was given up.", "AbortError"));
    call.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    call.send(json ? JSON.stringify(json) : file);
  });
}

export function addressOf(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null);
  return `v1/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

async function toError({ status, body }) {
  const problem = body instanceof Blob ? await new Response(body).json().catch(() => null) : body;
  return new ApiError({ detail: `The server answered with status ${status}.`, ...problem, status });
}
