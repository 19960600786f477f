/** Form controls, and running what a form or a button asks for. */

import { fill, h } from "./dom.js";
import { failure, notice } from "./states.js";

let fieldsMade = 0;

export function field(label, control, hint = null) {
  control.id = `field-${++fieldsMade}`;
  const help = hint && h("small", { id: `${control.id}-hint` }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

/** `choices` are pairs of a value and its label. */
export function select(attributes, choices, chosen = null) {
  const option = ([value, label]) =>
    h("option", { value, selected: String(value) === String(chosen) }, label);
  return h("select", attributes, choices.map(option));
}

/** Radio buttons in a row. `choices` are lists of a value, its label and an explanation. */
export function segmented(label, choices, chosen, onChoose) {
  const segment = ([value, text, title]) => {
    const onchange = () => onChoose(value);
    const radio = h("input", { type: "radio", name: label, checked: value === chosen, onchange });
    return h("label", { title }, radio, text);
  };
  return h("div.segmented", { role: "radiogroup", "aria-label": label }, choices.map(segment));
}

export function checkbox(label, attributes) {
  return h("label.checkbox", h("input", { type: "checkbox", ...attributes }), label);
}

/** For the name of a dataset or a miner. */
export function nameInput(value) {
  return h("input", {
    value,
    required: true,
    maxlength: 64,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*",
    title: "Letters, digits, dots, dashes and underscores, starting with a letter or a digit",
    spellcheck: "false",
  });
}

/** `wanted`, or the same with a number if it is taken. */
export function freeName(wanted, existing) {
  const taken = new Set(existing.map(({ name }) => name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return name;
}

/** Where an action shows its progress and its error. It runs one action at a time. */
export class Outcome {
  element = h("div.outcome", { "aria-live": "polite" });
  #isRunning = false;

  show(...content) {
    fill(this.element, content);
  }

  /** A listener for `click` or `submit`. */
  handle(action) {
    return async (event) => {
      event.preventDefault();
      if (this.#isRunning) return;
      const control = event.submitter ?? event.currentTarget;
      this.#isRunning = true;
      control.ariaBusy = "true";
      this.show();
      try {
        await action();
        this.show();
      } catch (error) {
        this.show(error.name === "AbortError" ? notice("info", error.message) : failure(error));
      } finally {
        this.#isRunning = false;
        control.ariaBusy = null;
      }
    };
  }
}
