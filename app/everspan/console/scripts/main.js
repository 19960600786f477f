/** Starts the console: which view answers which address. */

import { startRouter } from "./router.js";
import { h } from "./ui/dom.js";
import { applyTheme } from "./ui/theme.js";
import { datasetView } from "./views/dataset.js";
import { homeView } from "./views/home.js";
import { importView } from "./views/importing/view.js";
import { jobsView } from "./views/jobs.js";
import { minerView } from "./views/miner/view.js";
import { newMinerView } from "./views/new-miner.js";
import { Sidebar } from "./views/sidebar.js";

const NAME = "[A-Za-z0-9][\\w.-]*";
const DATASET = `/datasets/(?<dataset>${NAME})`;

const ROUTES = [
  ["/", homeView],
  ["/import", importView],
  ["/jobs", jobsView],
  [DATASET, datasetView],
  [`${DATASET}/import`, importView],
  [`${DATASET}/new-miner`, newMinerView],
  [`${DATASET}/miners/(?<miner>${NAME})(?:/(?<tab>[a-z]+))?`, minerView],
];

const main = document.querySelector("main");
const sidebar = new Sidebar();

applyTheme();
main.before(
  h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content"),
  sidebar.element,
);
startRouter(ROUTES, main, (route) => sidebar.follow(route));
