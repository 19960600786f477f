/** The sequences that contain a pattern, with the match marked. */

import { chip, eventChips } from "../../ui/chips.js";
import { h } from "../../ui/dom.js";
import { count, date, percent } from "../../ui/format.js";
import { table } from "../../ui/page.js";
import { emptyState } from "../../ui/states.js";

/** A longer run of events outside the match is folded. */
const LONGEST_RUN = 6;
const SHOWN_AT_EACH_END = 2;
const UNFOLDED_AT_ONCE = 200;

export function matchList({ items, total, pattern }, isUncertain) {
  if (!total) return emptyState("search", "No matches", "No sequence contains this pattern.");
  const title = ({ id, times }) => [
    h("strong.identifier", { title: id }, h("bdi", id)),
    typeof times?.[0] === "string" && h("small", date(times[0])),
  ];
  const columns = [
    { label: count(total, "sequence"), cell: title },
    { label: "Events", kind: "main", cell: (match) => sequence(match, pattern) },
    isUncertain && {
      label: "Probability",
      kind: "number",
      cell: ({ probability }) => percent(probability),
    },
  ];
  return table(columns, items);
}

function sequence({ record, instance, positions }, pattern) {
  const events = record.elements ?? record.events ?? record.instances[instance].events;

  function step(position) {
    const wanted = pattern[positions.indexOf(position)] ?? [];
    const chips = itemsOf(events[position]).map(([item, probability]) => {
      const element = chip(item, probability < 1 && `${Math.round(100 * probability)}%`);
      return wanted.includes(item) ? h("mark", element) : element;
    });
    return h("span.step", eventChips(chips));
  }

  const span = (from, to) => Array.from({ length: to - from }, (_, index) => step(from + index));

  function fold(from, to) {
    const onclick = () => {
      const end = Math.min(to, from + UNFOLDED_AT_ONCE);
      folded.replaceWith(...span(from, end), ...(end < to ? [fold(end, to)] : []));
    };
    const folded = h("span.step", h("button.fold", { onclick }, count(to - from, "event")));
    return folded;
  }

  function run(from, to) {
    if (to - from <= LONGEST_RUN) return span(from, to);
    const [start, end] = [from + SHOWN_AT_EACH_END, to - SHOWN_AT_EACH_END];
    return [span(from, start), fold(start, end), span(end, to)];
  }

  const upTo = (position, index) => [
    run((positions[index - 1] ?? -1) + 1, position),
    step(position),
  ];
  return h("div.pattern.sequence", positions.map(upTo), run(positions.at(-1) + 1, events.length));
}

/** Pairs of an item and its probability, for a bare item, a list of them or an element. */
function itemsOf(event) {
  if (typeof event === "object" && !Array.isArray(event)) return Object.entries(event);
  return [event].flat().map((item) => [item, 1]);
}
