/** What the charts share: following the width of their box, and axes. */

import { fill, h, svg } from "../ui/dom.js";
import { d3 } from "./d3.js";

const HEIGHT = 250;
const MARGIN = { top: 24, right: 16, bottom: 42, left: 52 };

/** `draw(width)` gives the picture, and is called again when the width changes. */
export function responsive(height, draw) {
  const element = h("div.chart", { style: { "min-height": `${height}px` } });
  let drawnWidth = 0;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (drawnWidth && !element.isConnected) return observer.disconnect();
    if (contentRect.width === drawnWidth) return;
    drawnWidth = contentRect.width;
    // Drawing may bring a scroll bar, and an observer must not resize what it observes.
    requestAnimationFrame(() => fill(element, draw(drawnWidth)));
  });
  observer.observe(element);
  return element;
}

/** A chart of figures over whole numbers. `marks(x, y)` draws them, given the two scales. */
export function plot({ description, xDomain, xLabel, xFormat, yMax, yFormat, marks }) {
  return responsive(HEIGHT, (width) => {
    const x = d3.scaleLinear(xDomain, [MARGIN.left, width - MARGIN.right]);
    const y = d3.scaleLinear([0, yMax], [HEIGHT - MARGIN.bottom, MARGIN.top]).nice(4);
    const xTicks = x.ticks(width / 90).filter(Number.isInteger);
    const xAxis = d3.axisBottom(x).tickValues(xTicks).tickFormat(xFormat).tickSize(0);
    const yAxis = d3
      .axisLeft(y)
      .ticks(4, yFormat)
      .tickSize(x.range()[0] - x.range()[1]);
    return svg(
      "svg",
      { width, height: HEIGHT, role: "img", "aria-label": description },
      axis(xAxis, 0, y(0)),
      axis(yAxis, MARGIN.left, 0),
      svg("text.axis-label", { x: d3.mean(x.range()), y: HEIGHT - 4 }, xLabel),
      marks(x, y),
    );
  });
}

function axis(generator, left, top) {
  const group = svg("g.axis", { transform: `translate(${left},${top})` });
  return d3.select(group).call(generator.tickPadding(8)).node();
}
