"""A miner's tree as plain arrays: what is stored, and what readers of the service are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Ints
from everspan.engine.frequency import (
    Columns,
    boundary_table,
    frequent_nodes,
    frequent_table,
    node_lengths,
)
from everspan.engine.probability import MOMENTS
from everspan.engine.table import PatternTable
from everspan.engine.tree import JOINED, Tree
from everspan.options import MiningOptions


@dataclass(frozen=True)
class MiningState:
    items: Sequence[str]
    arrays: dict[str, NDArray[Any]]
    """One-dimensional, by node. `slack` is support less bound, which a batch seldom changes."""
    generation: int
    """While this stays the same, nodes and items keep their numbers, and new ones come last."""
    sequences: int
    min_count: int
    has_boundary: bool

    def patterns(self, options: MiningOptions) -> PatternTable:
        return frequent_table(self._columns(), self.items, options, self.sequences, self.min_count)

    def boundary(self, options: MiningOptions) -> PatternTable:
        """Complete only if `has_boundary`."""
        return boundary_table(self._columns(), self.items, options, self.sequences, self.min_count)

    def result_nodes(self, options: MiningOptions) -> Ints:
        """The numbers of the nodes that `patterns` gives as results, ascending."""
        chosen = frequent_nodes(self._columns(), self.min_count, options.min_probability)
        if options.min_length > 1:
            chosen &= node_lengths(self.arrays["parent"]) >= options.min_length
        return chosen.nonzero()[0].astype(np.int32)

    def tree(self, codes: Ints, item_count: int) -> Tree:
        """The tree, with `codes[n]` for item `n`."""
        parent, key, support, moments, probability = self._columns()
        tree = Tree("moments" in self.arrays, room=len(parent) + 1)
        tree.size = len(parent)
        nodes = tree.nodes
        nodes["parent"], nodes["key"] = parent, 2 * codes[key >> 1] + (key & JOINED)
        nodes["support"], nodes["bound"] = support, support - self.arrays["slack"]
        if tree.uncertain:
            tree.moments[:], tree.probability[:] = moments, probability
        tree.link(item_count)
        return tree

    def _columns(self) -> Columns:
        arrays = self.arrays
        certain = (np.empty((0, 0), np.int64), np.empty(0))
        uncertainty = (
            (arrays["moments"].reshape(-1, MOMENTS), arrays["probability"])
            if "moments" in arrays
            else certain
        )
        return Columns(arrays["parent"], arrays["key"], arrays["support"], *uncertainty)


def tree_columns(tree: Tree) -> Columns:
    nodes = tree.nodes
    moments = tree.moments if tree.uncertain else np.empty((0, 0), np.int64)
    return Columns(nodes["parent"], nodes["key"], nodes["support"], moments, tree.probability)


def tree_arrays(tree: Tree) -> dict[str, NDArray[Any]]:
    nodes = tree.nodes
    arrays = {name: nodes[name].copy() for name in ("parent", "key", "support")}
    arrays["slack"] = arrays["support"] - nodes["bound"]
    if tree.uncertain:
        arrays |= {"moments": tree.moments.flatten(), "probability": tree.probability.copy()}
    return arrays
