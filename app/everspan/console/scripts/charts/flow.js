/** A part of the pattern tree, with bars and bands as high as the supports. */

import { patternText } from "../patterns.js";
import { hueOf } from "../ui/chips.js";
import { svg } from "../ui/dom.js";
import { number, percent } from "../ui/format.js";
import { d3 } from "./d3.js";
import { responsive } from "./frame.js";

const BAR_WIDTH = 8;
const LEAST_COLUMN_WIDTH = 175;
const LABEL_WIDTH = 150;
const LABEL_CHARACTERS = 20;
const GAP = 28;
const MARGIN = 16;
const RELAXATIONS = 32;
const ROOT_HEIGHT = 110;
const MOST_BAR_HEIGHT_PER_ROW = 26;

/** `tree` is a child as the API gives it, with its own children in `branches`. */
export function flowChart(tree, linkOf) {
  const root = d3.hierarchy(tree, (node) => node.branches);
  const levels = d3.groups(root.descendants(), (node) => node.depth).map(([, level]) => level);
  const height = 2 * MARGIN + d3.max(levels, (level) => heightOf(level, tree.support));

  return responsive(height, (available) => {
    const width = Math.max(available, root.height * LEAST_COLUMN_WIDTH + LABEL_WIDTH);
    const { nodes, links } = layOut(root, width, height);
    return svg(
      "svg.flow",
      { width, height, role: "group", "aria-label": `What follows ${patternText(tree.pattern)}` },
      links.map(band),
      nodes.map((node) => station(node, linkOf(node.data.pattern))),
    );
  });
}

function heightOf(level, rootSupport) {
  const bars = (ROOT_HEIGHT * d3.sum(level, ({ data }) => data.support)) / rootSupport;
  const most = Math.max(ROOT_HEIGHT, level.length * MOST_BAR_HEIGHT_PER_ROW);
  return Math.min(bars, most) + level.length * GAP;
}

function layOut(root, width, height) {
  const members = root.descendants();
  const nodes = members.map(({ data }) => ({ data, fixedValue: data.support }));
  const links = root.links().map(({ source, target }) => ({
    source: members.indexOf(source),
    target: members.indexOf(target),
    value: target.data.support,
  }));
  const corners = [
    [0, MARGIN],
    [width - LABEL_WIDTH, height - MARGIN],
  ];
  const sankey = d3.sankey().nodeAlign(d3.sankeyLeft).nodeSort(null).extent(corners);
  return sankey.nodeWidth(BAR_WIDTH).nodePadding(GAP).iterations(RELAXATIONS)({ nodes, links });
}

/**
 * A sequence counts in every branch that it takes, so the branches may add up to more than their
 * parent. The bands therefore overlap at its middle, where a Sankey diagram would stack them.
 */
function band({ source, target, index }) {
  const half = (target.y1 - target.y0) / 2;
  const ends = [
    [source.x1, middle(source)],
    [target.x0, middle(target)],
  ];
  const outline = d3
    .area()
    .curve(d3.curveBumpX)
    .y0(([, y]) => y - half)
    .y1(([, y]) => y + half);
  // It starts pale, where it runs behind its parent's label.
  const fade = svg(
    "linearGradient",
    { id: `fade-${index}` },
    svg("stop.pale", { offset: 0.15 }),
    svg("stop", { offset: 1 }),
  );
  const shape = svg("path", { d: outline(ends), fill: `url(#${fade.id})` });
  return svg("g.band", { style: { "--hue": hueOf(target.data.item) } }, fade, shape);
}

function station(node, href) {
  const { item, joined, pattern, support, confidence } = node.data;
  const [x, y] = [node.x1 + 7, middle(node)];
  const figures = node.depth ? `${number(support)} · ${percent(confidence)}` : number(support);
  const description = `${patternText(pattern)}: ${figures}`;
  return svg(
    "a.station",
    { href, "aria-label": description, style: { "--hue": hueOf(item) } },
    svg("title", description),
    svg("rect", {
      x: node.x0,
      y: node.y0,
      width: BAR_WIDTH,
      height: Math.max(2, node.y1 - node.y0),
      rx: 2,
    }),
    svg("text.name", { x, y: y - 2 }, joined ? "+ " : "", shortened(item)),
    svg("text.figures", { x, y: y + 12 }, figures),
  );
}

const middle = (node) => (node.y0 + node.y1) / 2;

function shortened(text) {
  const characters = [...text];
  if (characters.length <= LABEL_CHARACTERS) return text;
  return `${characters.slice(0, LABEL_CHARACTERS - 1).join("")}…`;
}
