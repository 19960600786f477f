/** Items as chips, and patterns as rows of them. */

import { patternText } from "../patterns.js";
import { h } from "./dom.js";

const FIRST_HUE = 265;
/** The golden angle, by which items that are met one after another get hues far apart. */
const HUE_STEP = 137.5;

const hues = new Map();

/** An item keeps its colour in all views. */
export function hueOf(item) {
  if (!hues.has(item)) hues.set(item, (FIRST_HUE + HUE_STEP * hues.size) % 360);
  return hues.get(item);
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
