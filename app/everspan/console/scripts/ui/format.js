/** Numbers, times and names as people read them. */

import { h } from "./dom.js";

// The console's words are English, so its numbers are too.
const LOCALE = "en-US";
const tenths = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 1 });
const alwaysTenths = new Intl.NumberFormat(LOCALE, {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});
const significant = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat(LOCALE);
const calendar = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

const TIME_UNITS = [
  { seconds: 86_400, name: "day", symbol: "d" },
  { seconds: 3600, name: "hour", symbol: "h" },
  { seconds: 60, name: "minute", symbol: "min" },
  { seconds: 1, name: "second", symbol: "s" },
];

export const MODELS = {
  certain: "Certain",
  sequence: "Uncertain sequences",
  element: "Uncertain elements",
};

export function number(value) {
  if (Number.isInteger(value)) return value.toLocaleString(LOCALE);
  return (Math.abs(value) < 1 ? significant : alwaysTenths).format(value);
}

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Only the whole is 100%, and only nothing is 0%. */
export function percent(share) {
  if (share > 0.9995 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.0001) return "<0.01%";
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`.replace(/^100\.0/, "100");
}

/** Rounded, since 0.07 * 100 is 7.000000000000001, and thresholds are exact. */
export const toPercentage = (share) => Number((share * 100).toPrecision(12));

export const fromPercentage = (percentage) => Number((percentage / 100).toPrecision(12));

export const signed = (value, text) => `${value < 0 ? "−" : "+"}${text(Math.abs(value))}`;

export function duration(seconds) {
  const unit = TIME_UNITS.find((each) => seconds >= each.seconds);
  if (!unit) return `${Math.round(seconds * 1000)} ms`;
  return `${tenths.format(seconds / unit.seconds)} ${unit.symbol}`;
}

export function fileSize(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${tenths.format(bytes / 1000 ** power)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

export const date = (text) => calendar.format(new Date(text));

/** Such as "3 minutes ago", with the date on hover. */
export function moment(text) {
  const seconds = (new Date(text) - Date.now()) / 1000;
  const unit = TIME_UNITS.slice(0, -1).find((each) => Math.abs(seconds) >= each.seconds);
  const near = seconds > 2 ? "within a minute" : "just now";
  const words = unit ? relative.format(Math.round(seconds / unit.seconds), unit.name) : near;
  return h("time", { datetime: text, title: date(text) }, words);
}

/** The API names an option as a program would, and a form shows it under its label. */
export function withLabels(message, options) {
  const labelOf = (word) => options.find(({ name }) => name === word)?.label;
  return message
    .replace(/\bbody(: |\.)/g, "")
    .replace(/\b[a-z]+(_[a-z]+)+\b|(?<=\bset )[a-z]+/g, (word) =>
      labelOf(word) ? `“${labelOf(word)}”` : word,
    );
}

/** The API's messages may start in lower case. One that starts with an option's name stays so. */
export function sentence(text) {
  const start = /^[a-z]+ /.test(text) ? text[0].toUpperCase() : text[0];
  return `${start}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}
