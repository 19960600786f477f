"""The subtrees that a task did not get to, and a guess at how much work they are."""

import numpy as np

from everspan.engine.arrays import Ints, Records, record_type
from everspan.engine.compiler import inlined, kernel
from everspan.engine.search.branch import ABOVE_ROOT, ROOT, UNREACHED
from everspan.engine.tree import NONE, TreeArrays

LEFTOVER = record_type(node=np.int32, root=np.int32, part=np.float64)
"""`part` is of the work at the task's root that the node is, or is below."""


def leftovers(branch: TreeArrays, size: int, first_size: int, stack: Ints) -> Records:
    """`first_size` is the branch's size when the task began."""
    found = np.empty(len(stack) + first_size, LEFTOVER)
    return found[: _list(branch, size, stack, found) if len(stack) else 0]


@kernel
def _list(tree: TreeArrays, size: int, stack: Ints, found: Records) -> int:
    for node in stack:
        tree.marks[node] |= UNREACHED
    count, last_parent, root, part_per_effort = 0, NONE, NONE, 0.0
    for node in range(size):
        parent = tree.nodes[node].parent
        if tree.marks[node] & (ROOT | ABOVE_ROOT) and parent != NONE:
            tree.marks[node] |= tree.marks[parent] & UNREACHED
        if tree.marks[node] & (UNREACHED | ABOVE_ROOT) != UNREACHED:
            continue
        leftover = found[count]
        leftover.node, leftover.root, leftover.part = node, node, 1.0
        count += 1
        if not tree.marks[node] & ROOT:
            if parent != last_parent:
                last_parent = parent
                root, part_per_effort = _share_out(tree, parent)
            leftover.root, leftover.part = root, part_per_effort * _effort(tree, node)
    return count


@inlined
def _effort(tree: TreeArrays, node: int) -> float:
    """The work below a node, beside its siblings. It grows steeply with support."""
    return float(tree.nodes[node].support) ** 4 + 1.0


@inlined
def _share_out(tree: TreeArrays, node: int) -> tuple[int, float]:
    """The root above a node's children, and the part of it that each unit of their effort is."""
    part = 1.0
    while True:
        child, total = tree.nodes[node].first_child, 0.0
        while child != NONE:
            child, total = tree.nodes[child].next_sibling, total + _effort(tree, child)
        if tree.marks[node] & ROOT:
            return node, part / total
        part *= _effort(tree, node) / total
        node = tree.nodes[node].parent
