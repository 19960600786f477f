/** A pattern's support over the versions, with the threshold. */

import { svg } from "../ui/dom.js";
import { date, number, percent } from "../ui/format.js";
import { d3 } from "./d3.js";
import { plot } from "./frame.js";

const MOST_VISIBLE_DOTS = 40;

/** `measure` is `support` or `relative_support`. The line breaks where it was not frequent. */
export function historyChart(points, measure) {
  const isShare = measure === "relative_support";
  const value = (point) => point[measure];
  const threshold = ({ min_count, sequences }) =>
    isShare ? Math.min(1, min_count / sequences) : min_count;
  const isFrequent = (point) => point.support !== null;
  const [first, last] = [points[0].version, points.at(-1).version];

  function marks(x, y) {
    const left = (point) => x(point.version);
    const top = (point) => y(value(point));
    const dot = (point) =>
      svg(
        "circle.dot",
        { cx: left(point), cy: top(point), r: points.length > MOST_VISIBLE_DOTS ? 2 : 4 },
        svg("title", describe(point)),
      );
    return [
      svg("path.area", { d: d3.area(left, y(0), top).defined(isFrequent)(points) }),
      svg("path.threshold", { d: d3.line(left, (point) => y(threshold(point)))(points) }),
      svg("path.line", { d: d3.line(left, top).defined(isFrequent)(points) }),
      svg("text.threshold-label", { x: x(last), y: y(threshold(points.at(-1))) - 6 }, "threshold"),
      points.filter(isFrequent).map(dot),
    ];
  }

  return plot({
    description: `Support from version ${first} to version ${last}`,
    xDomain: [first, last],
    xLabel: "Version",
    xFormat: String,
    yMax: d3.max(points, (point) => Math.max(value(point), threshold(point))),
    yFormat: isShare ? "~%" : "~s",
    marks,
  });
}

function describe({ version, created_at, support, relative_support }) {
  const figures = `${number(support)} (${percent(relative_support)})`;
  return `Version ${version}, ${date(created_at)}: ${figures}`;
}
