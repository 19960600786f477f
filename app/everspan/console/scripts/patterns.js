/** A pattern is a list of events, each a list of items. */

export const patternText = (pattern) => pattern.map((event) => event.join(" + ")).join(" → ");

/** The pattern in an address, where an event of one item may be the bare item. */
export function parsePattern(json) {
  try {
    return JSON.parse(json).map((event) => [event].flat().map(String));
  } catch {
    throw new Error('The pattern in this address is not a JSON list such as ["a", ["b", "c"]].');
  }
}
