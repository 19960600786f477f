"""Walk the tree with the changed sequences alone: MISP's and IncSpan+'s pass over ODB and LDB.

A recorded child gets its exact gain or loss. A bound grows by the largest gain of a child that is
not recorded, and falls only as far as the node's own support. The papers test each batch's gain on
its own, and so miss a pattern that grows through several small ones.
"""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Ints, Longs, unsigned
from everspan.engine.compiler import inlined, kernel
from everspan.engine.intrinsics import take_number
from everspan.engine.postings import Postings
from everspan.engine.probability import add_moments
from everspan.engine.search.gains import REPLAY, Update, add_support, add_to_bound
from everspan.engine.search.projection import (
    ModelArrays,
    count,
    has_room,
    list_probabilities,
    open_frame,
    project_children,
    update_directly,
)
from everspan.engine.search.workspace import Workspace, push_child, push_single
from everspan.engine.tree import JOINED, NONE


class Singles(NamedTuple):
    """The single items that have changed. Each thread takes the next, with all that is below it."""

    nodes: Ints
    gains: Longs
    taken: Longs
    """One number, which all the threads count up."""


@kernel
def walk_update(
    model: ModelArrays,
    space: Workspace,
    changed: Postings,
    singles: Singles,
    update: Update,
    most_work: int,
) -> None:
    """Apply the `changed` tracks, until done or out of work or room."""
    walk, frame, tree = space.walk[0], space.frames[0], update.tree
    while walk.work < most_work:
        if not walk.depth and not _take_single(space, singles, update):
            return
        if update_directly(model, space, update):
            continue
        if not open_frame(model, space, changed):
            return
        counts = tree.nodes[frame.node].first_child != NONE or update.sign == REPLAY
        if counts and not has_room(space, count(model, space), len(update.due)):
            return
        first_child = walk.depth
        walk.depth -= 1
        if len(tree.probability) and update.sign != REPLAY:
            probabilities = space.probabilities[: list_probabilities(model, space)]
            add_moments(tree.moments[frame.node], probabilities, update.sign, update.goal.method)
            tree.probability[frame.node] = np.nan
        if counts:
            _update_children(space, update)
            project_children(model, space, first_child, True)


@inlined
def _take_single(space: Workspace, singles: Singles, update: Update) -> bool:
    """Update single items until one needs a visit. False if none is left, or there is no room."""
    walk = space.walk[0]
    while walk.output < len(update.due):
        place = take_number(singles.taken)
        if place >= len(singles.nodes):
            return False
        node = singles.nodes[place]
        if add_support(update, walk, node, singles.gains[place]):
            push_single(space, node, update.tree.nodes[node].key)
            return True
    walk.room_needed = 1
    return False


@inlined
def _update_children(space: Workspace, update: Update) -> None:
    walk, nodes, node = space.walk[0], update.tree.nodes, space.frames[0].node
    child = nodes[node].first_child
    while child != NONE:
        key = unsigned(nodes[unsigned(child)].key)
        tally = space.tally[key]
        if tally.occurrences or space.tally[unsigned(key ^ JOINED)].occurrences:
            space.tally[unsigned(key & ~JOINED)].kept = True
        if tally.occurrences:
            if add_support(update, walk, child, tally.support):
                push_child(space, child, key, False)
            tally.support = 0
        child = nodes[unsigned(child)].next_sibling
    unrecorded = 0
    for index in range(walk.keys):
        unrecorded = max(unrecorded, space.tally[unsigned(space.keys[index])].support)
    add_to_bound(update, walk, node, unrecorded)
