/** The parts that pages are laid out with. */

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** `trail` lists the pages above this one, as `[label, link]`. */
export function pageHeader({ trail = [], title, status, summary, actions }) {
  const crumbs = trail.map(([label, href]) => h("a", { href }, label));
  return h(
    "header.page-header",
    h(
      "div.heading",
      crumbs.length > 0 && h("nav.trail", { "aria-label": "Breadcrumbs" }, crumbs),
      h("div.title", h("h1", title), status),
      summary && h("p.summary", summary),
    ),
    actions && h("div.actions", actions),
  );
}

export function card({ title, hint, actions }, ...content) {
  const heading = h("div.heading", h("h2", title), hint && h("p", hint));
  return h("section.card", h("header", heading, actions && h("div.actions", actions)), content);
}

export function statistic(label, value, detail) {
  return h("div.statistic", h("dt", label), h("dd", h("strong", value), h("span", detail)));
}

export function linkButton(href, symbol, label, style = null) {
  return h("a.button", { href, class: style }, icon(symbol), label);
}

/**
 * A column is `{label, cell(row), kind}`. The `main` kind takes the spare width, and in a narrow
 * window a line of its own; `number` aligns to the right. A false column is left out.
 */
export function table(columns, rows, rowClass = () => null) {
  const shown = columns.filter(Boolean);
  const heading = ({ label, kind }) =>
    label ? h("th", { scope: "col", class: kind }, label) : h("td");
  const cells = (row) =>
    shown.map(({ label, cell, kind }) => h("td", { class: kind, "data-label": label }, cell(row)));
  const body = rows.map((row) => h("tr", { class: rowClass(row) }, cells(row)));
  return h("table.rows", h("thead", h("tr", shown.map(heading))), h("tbody", body));
}

/** A bar that is filled to `share`, beside the figures that say the same. */
export function meter(share, figure, detail) {
  return h("div.meter", bar(share), h("strong", figure), detail && h("span", detail));
}

export const bar = (share) => h("i.bar", { style: { "--share": share } });
