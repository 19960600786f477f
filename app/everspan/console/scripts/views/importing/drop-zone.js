/** A place to choose a file. While it shows, a file may be dropped anywhere in the window. */

import { h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";

export function dropZone(signal, onFile) {
  const input = h("input", { type: "file", "aria-label": "Choose a file", onchange: choose });
  const zone = h(
    "label.drop-zone",
    input,
    h("span.emblem", icon("upload")),
    h("strong", "Drop a file here, or ", h("u", "choose one")),
    h("span", "An event log as CSV, TSV or Parquet; or SPMF, JSON or plain text. Gzip is fine."),
  );

  function choose() {
    const [file] = input.files;
    // Otherwise a file that was mended and chosen again would count as no change.
    input.value = "";
    if (file) onFile(file);
  }

  function onFileDrag(type, action) {
    const listener = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("dragging", type === "dragover");
      action?.(event.dataTransfer.files);
    };
    addEventListener(type, listener, { signal });
  }

  onFileDrag("dragover");
  onFileDrag("dragleave");
  onFileDrag("drop", ([file]) => file && onFile(file));
  return zone;
}
