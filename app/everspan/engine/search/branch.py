"""A branch: the private copy of a part of the tree, on which one task works.

A branch starts as some *roots*, which the task owns with all that is below them, and the paths to
them. Further nodes are copied in as the search reaches them. Tasks own disjoint subtrees and only
read the tree, so they need no locks, and a failed one can be run again.
"""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Ints, with_room
from everspan.engine.compiler import inlined, kernel
from everspan.engine.probability import MOMENTS
from everspan.engine.tree import NONE, Tree, TreeArrays, add_node, empty_arrays

# The marks of a node.
ON_PATH = 1
"""It needs a visit, or something below it does."""
LEADS_ON = 2
"""Something below it needs a visit."""
LITTLE_BELOW = 64
"""Too little below it needs a visit to repay counting its children and dropping items."""
ROOT = 4
ABOVE_ROOT = 8
COPIED = 16
"""Its children are in the branch."""
REBOUND = 128
"""Its bound was set anew."""
UNREACHED = 32
"""A task ended before it got there."""


class Branch(NamedTuple):
    tree: TreeArrays
    origins: Ints
    """By node, its number in the whole tree, or NONE for a new one."""

    def with_room(self, size: int) -> "Branch":
        return Branch(self.tree.with_room(size), with_room(self.origins, size))

    def first(self, size: int) -> "Branch":
        return Branch(self.tree.first(size), self.origins[:size])


def cut_branch(tree: Tree, roots: Ints, whole: bool) -> tuple[Branch, int]:
    """A branch and its size. A `whole` one has all it can need, and can go to another machine."""
    above = [np.unique(tree.arrays.nodes["parent"][roots])]
    while len(parents := above[-1][above[-1] != NONE]):
        above.append(np.unique(tree.arrays.nodes["parent"][parents]))
    ancestors = np.unique(np.concatenate(above))[1:]
    room = 1 << 15
    while True:
        branch = Branch(empty_arrays(room, tree.uncertain), np.empty(room, np.int32))
        if size := _cut(tree.arrays, branch, ancestors, np.sort(roots), whole):
            return branch.first(size) if whole else branch, size
        room *= 4


def graft(tree: Tree, branch: Branch, size: int) -> None:
    """Bring a branch's findings into the tree, and give its new nodes their `origins`."""
    tree.reserve(size)
    tree.size = _graft(tree.arrays, tree.size, branch, size)


@inlined
def _copy_node(source: TreeArrays, branch: Branch, size: int, origin: int, parent: int) -> None:
    node = source.nodes[origin]
    add_node(branch.tree, size, parent, node.key, node.support, node.bound)
    branch.origins[size], branch.tree.marks[size] = origin, source.marks[origin]
    if len(source.probability):
        branch.tree.probability[size] = source.probability[origin]


@inlined
def copy_children(source: TreeArrays, branch: Branch, size: int, node: int) -> int:
    """Copy a node's children in, if it has any to copy. Returns the new size, or 0 if no room."""
    if branch.origins[node] == NONE or branch.tree.marks[node] & COPIED:
        return size
    first_child = child = source.nodes[branch.origins[node]].first_child
    children = 0
    while child != NONE:
        children, child = children + 1, source.nodes[child].next_sibling
    if size + children > len(branch.origins):
        return 0
    child = first_child
    while child != NONE:
        _copy_node(source, branch, size, child, node)
        size, child = size + 1, source.nodes[child].next_sibling
    branch.tree.marks[node] |= COPIED
    return size


@inlined
def _is_among(nodes: Ints, node: int) -> bool:
    low, high = 0, len(nodes)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes[middle] < node else (low, middle)
    return low < len(nodes) and nodes[low] == node


@kernel
def _cut(source: TreeArrays, branch: Branch, ancestors: Ints, roots: Ints, whole: bool) -> int:
    if len(ancestors) + len(roots) > len(branch.origins):
        return 0
    size, marks = 0, branch.tree.marks
    for nodes in (ancestors, roots):
        for origin in nodes:
            if source.nodes[origin].parent == NONE:
                _copy_node(source, branch, size, origin, NONE)
                size += 1
    node = 0
    while node < size:
        parent = branch.tree.nodes[node].parent
        if parent == NONE or marks[parent] & ABOVE_ROOT:
            marks[node] |= ROOT * _is_among(roots, branch.origins[node])
            marks[node] |= ABOVE_ROOT * _is_among(ancestors, branch.origins[node])
        if marks[node] & ABOVE_ROOT or (whole and _is_owned(branch.tree, node)):
            size = copy_children(source, branch, size, node)
        node += 1
    return size


@inlined
def _is_owned(tree: TreeArrays, node: int) -> bool:
    parent = tree.nodes[node].parent
    return tree.marks[node] & ROOT or (parent != NONE and not tree.marks[parent] & ABOVE_ROOT)


@kernel
def _graft(tree: TreeArrays, tree_size: int, branch: Branch, size: int) -> int:
    for node in range(size):
        found, origin = branch.tree.nodes[node], branch.origins[node]
        if origin == NONE:
            branch.origins[node] = origin = tree_size
            parent = branch.origins[found.parent]
            add_node(tree, origin, parent, found.key, found.support, found.bound)
            tree_size += 1
        elif _is_owned(branch.tree, node):
            if branch.tree.marks[node] & REBOUND:
                tree.nodes[origin].bound = tree.anchors[origin] = found.bound
        else:
            continue
        if len(tree.probability) and np.isnan(tree.probability[origin]):
            tree.probability[origin] = branch.tree.probability[node]
            if not np.isnan(tree.probability[origin]):
                for column in range(MOMENTS):
                    tree.moments[origin, column] = branch.tree.moments[node, column]
    return tree_size
