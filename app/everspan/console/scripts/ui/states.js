/** What stands in for content that is empty, under way or out of reach. */

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";

export function emptyState(symbol, title, explanation, ...actions) {
  return h(
    "div.empty",
    h("span.emblem", icon(symbol)),
    h("h2", title),
    h("p", sentence(explanation)),
    actions.length > 0 && h("div.actions", actions),
  );
}

/** `tone` is info, warning or danger. */
export function notice(tone, message, ...actions) {
  return h(
    `div.notice.${tone}`,
    { role: tone === "danger" ? "alert" : "status" },
    icon("alert"),
    h("p", sentence(message)),
    actions,
  );
}

export function failure(error, retry) {
  // Anything but a refusal or a message of our own is a fault in the console.
  if (error instanceof TypeError || error instanceof ReferenceError) reportError(error);
  const again = retry && h("button.button.small", { type: "button", onclick: retry }, "Try again");
  return notice("danger", error.message, again);
}

/** `done` is from 0 to 1. Without it, the bar only shows that something goes on. */
export function progress(label, done = null) {
  return h("label.progress", h("span", label), h("progress", { value: done }));
}

export function skeleton() {
  return h("div.skeleton", { "aria-label": "Loading", role: "img" }, h("i"), h("i"), h("i"));
}

const TONES = {
  current: "good",
  succeeded: "good",
  appeared: "info",
  rose: "good",
  mining: "info",
  running: "info",
  behind: "warning",
  offline: "warning",
  fell: "warning",
  failed: "danger",
  deleted: "danger",
  vanished: "danger",
};

export const toneOf = (status) => TONES[status] ?? "plain";

export const badge = (status) => h(`span.badge.${toneOf(status)}`, status);
