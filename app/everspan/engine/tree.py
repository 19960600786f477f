"""The mining state: a prefix tree of patterns with their exact supports.

Each node also has a `bound`, an upper limit on the support of the children that are not recorded.
A node whose children were never counted has its own support as its bound. The frequent patterns
are all there as long as no frequent node's bound reaches the threshold.

Where the search drops items, a bound only speaks of the items that the node's parent has
recorded. The others are covered by the parent's bound, or by one further up.
"""

import copy
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bytes, Floats, Ints, Longs, Records, record_type, with_room
from everspan.engine.compiler import inlined, kernel
from everspan.engine.probability import MOMENTS

NODE = record_type(
    parent=np.int32,
    key=np.int32,
    first_child=np.int32,
    next_sibling=np.int32,
    support=np.int64,
    bound=np.int64,
)
"""A key is twice the item, plus `JOINED` if the item joins the parent's last event."""
JOINED = 1
NONE = -1
CLOSED = -(2**62)
"""The bound of a node of `max_length`. No gain can raise it to a threshold."""

UNCERTAIN_UNIT = 2**30
"""On uncertain data, supports and bounds are expected supports in this unit, rounded up."""
_MOST_SPARE_ROOM = 1 << 22


class TreeArrays(NamedTuple):
    """By node. A parent comes before its children. Certain data leaves the last two empty."""

    nodes: Records
    marks: Bytes
    """Zero, except during a search."""
    anchors: Longs
    """A bound that holds for the tree's first `anchored_tracks` tracks."""
    moments: Longs
    probability: Floats
    """Pr{support >= count}, or NaN while it is not known."""

    def with_room(self, size: int) -> "TreeArrays":
        if size <= len(self.nodes):
            return self
        grown = (with_room(array, size) if len(array) else array for array in self)
        return TreeArrays._make(grown)

    def first(self, size: int) -> "TreeArrays":
        return TreeArrays._make(array[:size] for array in self)


def empty_arrays(room: int, uncertain: bool) -> TreeArrays:
    rows = room if uncertain else 0
    moments = np.empty((rows, MOMENTS), np.int64)
    nodes, marks, anchors = np.empty(room, NODE), np.empty(room, np.uint8), np.empty(room, np.int64)
    return TreeArrays(nodes, marks, anchors, moments, np.empty(rows))


class Tree:
    """Nodes are only ever added, so a node keeps its number. Every single item has one."""

    def __init__(self, uncertain: bool, room: int = 1 << 16) -> None:
        self.uncertain = uncertain
        self.arrays = empty_arrays(room, uncertain)
        self.size = self.anchored_tracks = 0
        self.singles: Ints = np.empty(0, np.int32)
        """By item, the node of the pattern that is just that item."""

    @property
    def nodes(self) -> Records:
        return self.arrays.nodes[: self.size]

    @property
    def moments(self) -> Longs:
        return self.arrays.moments[: self.size]

    @property
    def probability(self) -> Floats:
        return self.arrays.probability[: self.size]

    @property
    def nbytes(self) -> int:
        return sum(array[:1].nbytes for array in self.arrays) * self.size

    def reserve(self, more: int) -> None:
        needed = self.size + more
        if needed > len(self.arrays.nodes):
            # Room costs nothing until it is written, but moving a tree costs as much as an update.
            self.arrays = self.arrays.with_room(needed + min(2 * needed, _MOST_SPARE_ROOM))

    def single_nodes(self, items: Ints, item_count: int, max_length: int) -> Ints:
        """The nodes of these items. Those that are missing are added, with no support."""
        self.singles = with_room(self.singles, item_count, fill=NONE)
        self.reserve(len(items))
        bound = CLOSED if max_length == 1 else 0
        self.size = _add_singles(self.arrays, self.size, self.singles, items, bound)
        return self.singles[items]

    def link(self, item_count: int) -> None:
        """Work out what follows from the nodes' parents and keys."""
        self.singles = np.full(item_count, NONE, np.int32)
        _link_all(self.nodes, self.singles)
        self.arrays.marks[:] = 0

    def anchor(self, track_count: int) -> None:
        """Make the anchors hold for all the tracks there are."""
        self.anchored_tracks = track_count
        self.arrays.anchors[: self.size] = self.nodes["bound"]

    def copy(self) -> "Tree":
        tree = copy.copy(self)
        tree.arrays = TreeArrays._make(array.copy() for array in self.arrays.first(self.size + 1))
        tree.singles = self.singles.copy()
        return tree


@inlined
def add_node(tree: TreeArrays, node: int, parent: int, key: int, support: int, bound: int) -> None:
    added = tree.nodes[node]
    added.parent, added.key, added.support, added.bound = parent, key, support, bound
    _link(tree.nodes, node)
    tree.marks[node], tree.anchors[node] = 0, bound
    if len(tree.probability):
        tree.probability[node] = np.nan


@inlined
def _link(nodes: Records, node: int) -> None:
    nodes[node].first_child = nodes[node].next_sibling = NONE
    if nodes[node].parent != NONE:
        parent = nodes[nodes[node].parent]
        nodes[node].next_sibling = parent.first_child
        parent.first_child = node


@kernel
def _link_all(nodes: Records, singles: Ints) -> None:
    for node in range(len(nodes)):
        _link(nodes, node)
        if nodes[node].parent == NONE:
            singles[nodes[node].key >> 1] = node


@kernel
def _add_singles(tree: TreeArrays, size: int, singles: Ints, items: Ints, bound: int) -> int:
    for item in items:
        if singles[item] == NONE:
            singles[item] = size
            add_node(tree, size, NONE, 2 * item, 0, bound)
            if len(tree.moments):
                for column in range(MOMENTS):
                    tree.moments[size, column] = 0
            size += 1
    return size
