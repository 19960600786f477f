/** How likely each support of a pattern is, with the threshold. */

import { svg } from "../ui/dom.js";
import { number, percent } from "../ui/format.js";
import { d3 } from "./d3.js";
import { plot } from "./frame.js";

/** Less than this share of the peak is under a pixel high. */
const VISIBLE = 0.001;

export function distributionChart({ first, masses, min_count, probability }) {
  const peak = d3.max(masses);
  const points = masses
    .map((mass, index) => ({ support: first + index, mass }))
    .filter(({ mass }) => mass >= VISIBLE * peak);
  const low = Math.min(points[0].support, min_count);
  const high = Math.max(points.at(-1).support, min_count);
  const slack = 0.5 + 0.04 * (high - low);

  function marks(x, y) {
    // Each support is a column of width 1 around it, so the threshold stands half before its own.
    const corners = ({ support, mass }) => [-0.5, 0.5].map((side) => [x(support + side), y(mass)]);
    const columns = (some) =>
      d3
        .area()
        .y0(y(0))
        .y1(([, top]) => top)(some.flatMap(corners));
    const [bottom, top] = y.range();
    const edge = x(min_count - 0.5);
    const side = edge < d3.mean(x.range()) ? "start" : null;
    return [
      svg("path.short", { d: columns(points.filter(({ support }) => support < min_count)) }),
      svg("path.enough", { d: columns(points.filter(({ support }) => support >= min_count)) }),
      svg("path.threshold", { d: `M${edge},${bottom}V${top - 4}` }),
      svg(
        "text.threshold-label",
        { x: edge, y: top - 10, class: side },
        `threshold ${number(min_count)}`,
      ),
    ];
  }

  return plot({
    description: `The support reaches ${min_count} with a probability of ${percent(probability)}`,
    xDomain: [Math.max(-0.5, low - slack), high + slack],
    xLabel: "Sequences with the pattern",
    xFormat: number,
    yMax: peak,
    yFormat: "~%",
    marks,
  });
}
