/** The addresses of the views. */

export const datasetLink = (dataset) => `#/datasets/${dataset}`;

export const importLink = (dataset) => (dataset ? `${datasetLink(dataset)}/import` : "#/import");

export const newMinerLink = (dataset) => `${datasetLink(dataset)}/new-miner`;

export function minerLink(dataset, miner, tab = "patterns", query = null) {
  const search = query ? `?${new URLSearchParams(query)}` : "";
  return `${datasetLink(dataset)}/miners/${miner}/${tab}${search}`;
}
