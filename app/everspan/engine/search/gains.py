"""What a batch does to one node. The caller learns of the nodes whose bounds get too high."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Ints, Record
from everspan.engine.compiler import inlined
from everspan.engine.search.goal import Goal
from everspan.engine.tree import NONE, TreeArrays


class Update(NamedTuple):
    tree: TreeArrays
    sign: int
    """1 to add tracks to the supports, -1 to take them out."""
    goal: Goal
    due: Ints
    """The output: nodes whose bounds have reached the threshold."""


@inlined
def add_support(update: Update, walk: Record, node: int, amount: int) -> bool:
    """Returns whether the node has children to visit."""
    changed = update.tree.nodes[np.uint32(node)]
    changed.support += update.sign * amount
    if changed.first_child == NONE:
        # No child gains more than its parent, and that saves visits to most of the tree.
        add_to_bound(update, walk, node, amount)
    return bool(changed.first_child != NONE)


@inlined
def add_to_bound(update: Update, walk: Record, node: int, amount: int) -> None:
    """`amount` is the most that any unrecorded child has of the tracks."""
    changed = update.tree.nodes[np.uint32(node)]
    changed.bound = min(changed.bound + amount * (update.sign > 0), changed.support)
    if changed.bound >= update.goal.needed_from:
        update.due[walk.output] = node
        walk.output += 1
