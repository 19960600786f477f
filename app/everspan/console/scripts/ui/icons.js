/** Line icons on a grid of 24. */

import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  alert: `${RING}M12 7.5v5.5M12 16.5v.01`,
  book: "M6 3h9l4 4v14H6zM14 3v5h5M9.5 13h6M9.5 17h6",
  changes: "M8 19V5m-4 4 4-4 4 4M16 5v14m-4-4 4 4 4-4",
  clock: `${RING}M12 7v5l3.5 2`,
  close: "m7 7 10 10M17 7 7 17",
  dataset: "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14",
  filter: "M4 7h16M7 12h10M10 17h4",
  flow: "M3 12h18M3 12c10 0 7-7 18-7M3 12c10 0 7 7 18 7",
  home: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  key: "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zm3 1 9-9m-4 4 3 3",
  menu: "M4 7h16M4 12h16M4 17h16",
  patterns: "M4 6h4m4 0h8M4 12h9m4 0h3M4 18h2m4 0h6",
  plus: "M12 5v14M5 12h14",
  rules: "M4 9h12M4 15h12M13 5l7 7-7 7",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm5 12 4.5 4.5",
  settings: "M4 8h16M4 16h16M9 5v6M15 13v6",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  upload: "M12 16V5M7.5 9.5 12 5l4.5 4.5M5 20h14",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg.icon", attributes, svg("path", { d: PATHS[name] }));
}
