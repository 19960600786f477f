/** The API key, which is kept until the tab is closed. */

import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { notice } from "../ui/states.js";

const STORAGE_NAME = "everspan-key";

let asking = null;

export const hasKey = () => sessionStorage.getItem(STORAGE_NAME) !== null;

export const forgetKey = () => sessionStorage.removeItem(STORAGE_NAME);

export function authorization() {
  return hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(STORAGE_NAME)}` } : {};
}

/** Resolves once there is another key to try. Calls that are refused together share one prompt. */
export async function requireKey(refused) {
  if (refused.Authorization !== authorization().Authorization) return;
  asking ??= askForKey().finally(() => (asking = null));
  await asking;
}

async function askForKey() {
  const input = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
  });
  const content = [
    h("p", "Its operator can make one with ", h("code", "everspan keys create NAME"), "."),
    hasKey() && notice("danger", "That key is unknown, or has been revoked."),
    field("API key", input, "It is kept in this tab only."),
  ];
  await ask({ title: "This server needs an API key", content, confirm: "Continue", insist: true });
  sessionStorage.setItem(STORAGE_NAME, input.value.trim());
}
