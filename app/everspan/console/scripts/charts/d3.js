/** The vendored builds of d3 and d3-sankey, which define one global between them. */

import "../../vendor/d3-7.9.2/d3.min.js";
import "../../vendor/d3-sankey-0.12.3/d3-sankey.min.js";

export const { d3 } = globalThis;
