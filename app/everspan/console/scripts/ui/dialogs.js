/** Modal questions, and menus. */

import { h } from "./dom.js";

/** Resolves to whether the user confirmed. With `insist` there is no other way out. */
export function ask({ title, content, confirm, style = "primary", insist = false }) {
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = [!insist && cancel, h("button.button", { value: "yes", class: style }, confirm)];
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("form.stack", { method: "dialog" }, h("h2", title), content, h("div.actions", buttons)),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      const confirmed = dialog.returnValue === "yes";
      if (insist && !confirmed) return dialog.showModal();
      dialog.remove();
      resolve(confirmed);
    });
  });
}

export function confirmDeletion(name, consequence) {
  const content = h("p", `${consequence} This cannot be undone.`);
  return ask({ title: `Delete ${name}?`, content, confirm: "Delete", style: "destructive" });
}

/** A button that opens a list of buttons. */
export function menu(label, buttons) {
  const summary = h("summary.button", label);
  const close = () => {
    element.open = false;
    summary.focus();
  };
  const element = h(
    "details.menu",
    {
      onkeydown: ({ key }) => key === "Escape" && close(),
      onfocusout: ({ relatedTarget }) => (element.open &&= element.contains(relatedTarget)),
    },
    summary,
    // Safari gives a pressed button no focus, so the menu would close before the click.
    h("div.popup", { onclick: close, onmousedown: (event) => event.preventDefault() }, buttons),
  );
  return element;
}
