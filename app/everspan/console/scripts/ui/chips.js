/** Items as chips, and patterns as rows of them. */

import { patternText } from "../patterns.js";
import { h } from "./dom.js";

const HUES = [20, 50, 85, 125, 155, 185, 215, 245, 275, 305, 340];

/** An item has the same colour wherever it shows. The hash is FNV-1a. */
export function hueOf(item) {
  let hash = 0x811c9dc5;
  for (const character of item) hash = Math.imul(hash ^ character.codePointAt(0), 0x01000193);
  return HUES[(hash >>> 0) % HUES.length];
}

export function chip(item, note = null) {
  const attributes = { title: item, style: { "--hue": hueOf(item) } };
  return h("span.chip", attributes, h("bdi", item), note && h("small", note));
}

/** The chips of one event, which touch because their items happen together. */
export const eventChips = (chips) => h("span.event", chips);

export function patternChips(pattern) {
  return h("span.pattern", steps(pattern));
}

export function patternAnchor(pattern, href) {
  return h("a.pattern", { href, "aria-label": patternText(pattern) }, steps(pattern));
}

export function steps(pattern) {
  return pattern.map((event) => h("span.step", eventChips(event.map((item) => chip(item)))));
}
