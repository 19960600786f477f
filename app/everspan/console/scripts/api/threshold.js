/** Creating a miner, with a threshold that suits the data if the user gives none. */

import { datasetPath, get, minerPath, patch, post, remove, requestResult } from "./client.js";

const SHARES = [0.8, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001];
const ENOUGH_PATTERNS = 300;
const TOO_MANY_PATTERNS = 200_000;
/** For data so repetitive that even the highest share gives too many patterns. */
const SHORT_LENGTH = 3;

const THRESHOLDS = ["min_support", "min_count", "top_k"];

/** `onTrial(share)` is told of each threshold that is tried. The signal ends the search. */
export async function createMiner(dataset, settings, onTrial, signal) {
  const hasThreshold = THRESHOLDS.some((name) => settings[name] != null);
  const found = hasThreshold ? {} : await findThreshold(dataset, settings, onTrial, signal);
  signal.throwIfAborted();
  return post(`${datasetPath(dataset)}/miners`, { ...settings, ...found });
}

/** Tries run on a miner of the wanted name, so a taken name or a wrong option shows at once. */
async function findThreshold(dataset, settings, onTrial, signal) {
  const path = minerPath(dataset, settings.name);
  const { sequences } = await get(datasetPath(dataset));
  if (!sequences) throw new Error("This dataset has no sequences yet, so give a threshold.");
  // What one sequence alone does is no pattern, and a long one has billions of subsequences.
  const floor = { min_count: Math.min(2, sequences) };
  const first = { min_support: SHARES[0], max_patterns: TOO_MANY_PATTERNS };
  await post(`${datasetPath(dataset)}/miners`, { ...settings, ...floor, ...first });
  try {
    const share = await descend(path, floor.min_count, onTrial, signal);
    if (share) return { ...floor, min_support: share };
    const max_length = Math.max(SHORT_LENGTH, settings.min_length ?? 1);
    return { ...floor, min_support: SHARES[0], max_length };
  } finally {
    await remove(path);
  }
}

/** The first share that gives enough patterns, or the last that does not give too many. */
async function descend(path, leastCount, onTrial, signal) {
  let best = null;
  for (const share of SHARES) {
    onTrial(share);
    await patch(path, { min_support: share });
    const result = await awaitResult(path, signal);
    if (!result) break;
    best = share;
    if (result.total >= ENOUGH_PATTERNS || result.min_count <= leastCount) break;
  }
  return best;
}

/** Null if there are too many patterns. */
async function awaitResult(path, signal) {
  try {
    return (await requestResult(`${path}/patterns`, { query: { limit: 1 }, signal })).body;
  } catch (error) {
    if (error.cause === "too-many-patterns") return null;
    throw error;
  }
}
