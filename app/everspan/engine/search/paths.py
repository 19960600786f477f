"""Mark the paths along which a search must project the data to reach its targets."""

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.compiler import kernel
from everspan.engine.search.branch import LEADS_ON, LITTLE_BELOW, ON_PATH
from everspan.engine.tree import NONE, Tree, TreeArrays

_LOAD_WORTH_A_COUNT = 10.0
"""A count and a filtered copy pay once the visits below read the node's sequences this often."""


def mark_paths(tree: Tree, targets: Ints) -> Ints:
    """Returns the marked nodes, ascending."""
    marked = np.empty(tree.size, np.int32)
    marked = np.sort(marked[: _mark(tree.arrays, targets, marked)])
    parent_places = marked.searchsorted(tree.arrays.nodes["parent"][marked])
    _weigh(tree.arrays, marked, parent_places, np.zeros(len(marked)))
    return marked


@kernel
def _mark(tree: TreeArrays, targets: Ints, marked: Ints) -> int:
    count = 0
    for node in targets:
        while node != NONE and not tree.marks[node]:
            tree.marks[node], marked[count] = ON_PATH, node
            node, count = tree.nodes[node].parent, count + 1
    return count


@kernel
def _weigh(tree: TreeArrays, marked: Ints, parent_places: Longs, loads: Floats) -> None:
    """A node's load is the sum of the supports of the marked nodes below it."""
    for place in range(len(marked) - 1, -1, -1):
        node = tree.nodes[marked[place]]
        if 0 < loads[place] < _LOAD_WORTH_A_COUNT * node.support:
            tree.marks[marked[place]] |= LITTLE_BELOW
        if node.parent != NONE:
            tree.marks[node.parent] |= LEADS_ON
            loads[parent_places[place]] += loads[place] + node.support
