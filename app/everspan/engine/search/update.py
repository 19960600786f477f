"""Walk the tree with the changed sequences alone: MISP's and IncSpan+'s pass over ODB and LDB.

A recorded child gets its exact gain or loss. A bound grows by the largest gain of a child that is
not recorded, and falls only as far as the node's own support. The papers test each batch's gain on
its own, and so miss a pattern that grows through several small ones.
"""

import numpy as np

from everspan.engine.arrays import Ints, Longs, Record
from everspan.engine.compiler import inlined, kernel
from everspan.engine.postings import Postings
from everspan.engine.probability import add_moments
from everspan.engine.search.goal import Goal
from everspan.engine.search.projection import (
    ModelArrays,
    count_children,
    list_probabilities,
    open_frame,
    project_children,
)
from everspan.engine.search.workspace import Workspace, push_child, push_single
from everspan.engine.tree import JOINED, NONE, TreeArrays


@kernel
def begin_update(
    space: Workspace,
    tree: TreeArrays,
    singles: Ints,
    gains: Longs,
    sign: int,
    goal: Goal,
    worn: Ints,
) -> None:
    """Update these single items, and plan the visits to them."""
    for place in range(len(singles)):
        node = singles[place]
        if _gain(space, tree, node, sign * gains[place], goal, worn):
            push_single(space, node, tree.nodes[node].key)


@kernel
def walk_update(
    model: ModelArrays,
    space: Workspace,
    changed: Postings,
    tree: TreeArrays,
    sign: int,
    goal: Goal,
    worn: Ints,
    most_work: int,
) -> None:
    """Add the `changed` tracks to the supports (`sign` 1) or take them out (-1).

    Lists in `worn` the nodes whose bounds come near the threshold.
    """
    walk, frame = space.walk[0], space.frames[0]
    while walk.depth and walk.work < most_work:
        if not open_frame(model, space, changed):
            return
        node = tree.nodes[frame.node]
        if node.first_child != NONE and not count_children(model, space, len(worn)):
            return
        first_child = walk.depth
        walk.depth -= 1
        if len(tree.probability):
            probabilities = space.probabilities[: list_probabilities(model, space)]
            add_moments(tree.moments[frame.node], probabilities, sign, goal.method)
            tree.probability[frame.node] = np.nan
        if node.first_child == NONE:
            continue

        child = node.first_child
        while child != NONE:
            key = np.uint32(tree.nodes[np.uint32(child)].key)
            tally = space.tally[key]
            if tally.support:
                space.tally[np.uint32(key & ~JOINED)].kept = True
                if _gain(space, tree, child, sign * tally.support, goal, worn):
                    push_child(space, child, key, False)
                tally.support = 0
            elif model.drops_items and space.tally[np.uint32(key ^ JOINED)].occurrences:
                space.tally[np.uint32(key & ~JOINED)].kept = True
            child = tree.nodes[np.uint32(child)].next_sibling
        unrecorded_gain = 0
        if sign > 0:
            for index in range(walk.keys):
                tally = space.tally[np.uint32(space.keys[index])]
                unrecorded_gain = max(unrecorded_gain, tally.support)
        _raise_bound(walk, node, frame.node, unrecorded_gain, goal, worn)
        project_children(model, space, first_child)


@inlined
def _gain(space: Workspace, tree: TreeArrays, node: int, gain: int, goal: Goal, worn: Ints) -> bool:
    """Change a node's support. Returns whether it needs a visit."""
    changed = tree.nodes[np.uint32(node)]
    changed.support += gain
    if changed.first_child != NONE:
        return True
    # No child gains more than its parent, and that saves visits to most of the tree.
    _raise_bound(space.walk[0], changed, node, max(gain, 0), goal, worn)
    return len(tree.probability) > 0


@inlined
def _raise_bound(
    walk: Record, node: Record, number: int, gain: int, goal: Goal, worn: Ints
) -> None:
    before = node.bound
    node.bound = min(before + gain, node.support)
    if node.bound >= goal.needed_from or before < goal.expanded_from <= node.bound:
        worn[walk.output] = number
        walk.output += 1
