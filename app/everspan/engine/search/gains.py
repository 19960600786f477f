"""What a batch does to one node. The caller learns of the nodes whose bounds get too high."""

from typing import NamedTuple

from everspan.engine.arrays import Ints, Record, unsigned
from everspan.engine.compiler import inlined
from everspan.engine.prefetch import prefetch
from everspan.engine.search.goal import Goal
from everspan.engine.tree import NONE, TreeArrays

REPLAY = 0
"""Add tracks that the supports already have to the bounds alone, of the marked nodes alone."""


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
        return bool(update.tree.marks[node])
    changed = update.tree.nodes[unsigned(node)]
    changed.support += update.sign * amount
    if changed.first_child == NONE:
        # No child gains more than its parent, and that saves visits to most of the tree.
        add_to_bound(update, walk, node, amount)
    prefetch(update.tree.nodes, changed.first_child)
    return changed.first_child != NONE or len(update.tree.probability) > 0


@inlined
def add_to_bound(update: Update, walk: Record, node: int, amount: int) -> None:
    """`amount` is the most that any unrecorded child has of the tracks."""
    changed = update.tree.nodes[unsigned(node)]
    changed.bound = min(changed.bound + amount * (update.sign >= 0), changed.support)
    if changed.bound >= update.goal.needed_from:
        update.due[walk.output] = node
        walk.output += 1
