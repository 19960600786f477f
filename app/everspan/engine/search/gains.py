"""What a batch does to one node. The caller learns of the nodes whose bounds get too high."""

from typing import NamedTuple

from everspan.engine.arrays import Ints, Record, unsigned
from everspan.engine.compiler import inlined
from everspan.engine.intrinsics import prefetch
from everspan.engine.search.goal import Goal
from everspan.engine.tree import NONE, TreeArrays

REPLAY = 0
"""Add tracks that the supports already have to the bounds alone, of the marked nodes alone."""
_NODES_AHEAD = 48
"""A walk meets nodes in about the order in which they were recorded."""


class Update(NamedTuple):
    tree: TreeArrays
    sign: int
    """1 to add tracks to the supports, -1 to take them out, or `REPLAY`."""
    goal: Goal
    due: Ints
    """The output: nodes whose bounds have reached the threshold."""


@inlined
def add_support(update: Update, walk: Record, node: int, amount: int) -> bool:
    """Returns whether the node needs a visit."""
    if update.sign == REPLAY:
        return bool((update.tree.marks[unsigned(node)] != 0) & (amount > 0))
    changed = update.tree.nodes[unsigned(node)]
    changed.support += update.sign * amount
    # No child gains more than its parent, and that saves visits to most of the tree.
    is_leaf = changed.first_child == NONE
    add_to_bound(update, walk, node, amount * is_leaf)
    prefetch(update.tree.nodes, changed.first_child * (amount > 0))
    prefetch(update.tree.nodes, node + _NODES_AHEAD)
    return bool((amount > 0) & (not is_leaf) | (len(update.tree.probability) > 0))


@inlined
def add_to_bound(update: Update, walk: Record, node: int, amount: int) -> None:
    """`amount` is the most that any unrecorded child has of the tracks."""
    changed = update.tree.nodes[unsigned(node)]
    gain = amount * (update.sign >= 0)
    changed.bound = min(changed.bound + gain, changed.support)
    if (changed.bound >= update.goal.needed_from) & (gain > 0):
        update.due[walk.output] = node
        walk.output += 1
