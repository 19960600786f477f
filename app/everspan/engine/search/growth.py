"""Walk a branch with the full data: count the children of nodes whose bounds are too high.

A fresh mine is this walk from the single items. In an update it is the papers' last step, which
projects the updated database along just the paths that lead to such nodes.
"""

import numpy as np

from everspan.engine.arrays import unsigned
from everspan.engine.compiler import inlined, kernel
from everspan.engine.postings import Postings
from everspan.engine.probability import MOMENTS, add_moments, tail_by_convolution, tail_from_moments
from everspan.engine.search.branch import (
    ABOVE_ROOT,
    LEADS_ON,
    LITTLE_BELOW,
    ON_PATH,
    REBOUND,
    ROOT,
    Branch,
    copy_children,
)
from everspan.engine.search.goal import NEVER, Goal
from everspan.engine.search.projection import (
    ModelArrays,
    count,
    has_room,
    list_probabilities,
    most_entries,
    open_frame,
    project_children,
)
from everspan.engine.search.workspace import IN_BITMAPS, Workspace, push_child, push_single
from everspan.engine.tree import CLOSED, JOINED, NONE, TreeArrays, add_node

SPARE_PER_NEEDED = 3
"""Each node that must be recorded earns the right to record this many more."""
_WORK_PER_PATH_WORK = 8
"""A task that had far to go to its roots works that much longer."""


@kernel
def begin_growth(space: Workspace, tree: TreeArrays, size: int) -> None:
    for node in range(size):
        if tree.nodes[node].parent != NONE:
            break
        push_single(space, node, tree.nodes[node].key)


@kernel
def walk_growth(
    model: ModelArrays,
    space: Workspace,
    index: Postings,
    source: TreeArrays,
    branch: Branch,
    goal: Goal,
    most_work: int,
) -> None:
    """Grow the branch, whose size is the walk's `output`, until done or out of work or room."""
    walk, frame, tree = space.walk[0], space.frames[0], branch.tree
    while walk.depth and walk.work < most_work:
        if not open_frame(model, space, index):
            return
        node = frame.node
        if len(tree.probability) and np.isnan(tree.probability[node]):
            _weigh(model, space, tree, goal)
        is_frequent = frame.frequent_prefix and _reaches_count(tree, node, goal)
        is_above_root = tree.marks[node] & ABOVE_ROOT
        wants_count = not is_above_root and _wants_count(tree, node, is_frequent, goal, walk.spare)
        if not (wants_count or is_above_root or tree.marks[node] & LEADS_ON):
            walk.depth -= 1
            continue

        size = copy_children(source, branch, walk.output, node)
        if not size:
            # The walker makes room for `keys` more nodes, so this doubles the branch.
            walk.room_needed, walk.keys = 1, len(branch.origins)
            return
        walk.output, work_before = size, walk.work
        counts = wants_count or not tree.marks[node] & LITTLE_BELOW or frame.layout == IN_BITMAPS
        room = count(model, space) if counts else _list_path(model, space, index, tree)
        if not has_room(space, room, len(branch.origins)):
            return
        first_child = walk.depth
        walk.depth -= 1
        _keep_recorded(space, tree)
        if counts and not is_above_root:
            if frame.unfiltered:
                _hide_items_not_in_parent(space, tree)
            _record_children(model, space, branch, is_frequent, goal)
            walk.counted += 1
        _plan_visits(space, branch, is_frequent, goal)
        project_children(model, space, first_child, counts)
        if is_above_root:
            walk.work -= _WORK_PER_PATH_WORK * (walk.work - work_before)


@inlined
def _list_path(model: ModelArrays, space: Workspace, index: Postings, tree: TreeArrays) -> int:
    """In place of a count, put just the marked children in the tally. Returns their room."""
    walk, node = space.walk[0], space.frames[0].node
    marks = ABOVE_ROOT | ROOT if tree.marks[node] & ABOVE_ROOT else ON_PATH
    walk.keys = room = 0
    child = tree.nodes[node].first_child
    while child != NONE:
        key = tree.nodes[child].key
        if tree.marks[child] & marks:
            space.tally[key].occurrences = most_entries(model, space, index.chains[key >> 1].length)
            space.keys[walk.keys] = key
            walk.keys, room = walk.keys + 1, room + space.tally[key].occurrences
        child = tree.nodes[child].next_sibling
    return room


@inlined
def _hide_items_not_in_parent(space: Workspace, tree: TreeArrays) -> None:
    """Updates drop what a node has not recorded, so nothing below it may record that."""
    _flag_siblings(space, tree, True)
    for key in space.keys[: space.walk[0].keys]:
        space.tally[key].support *= space.tally[key & ~JOINED].in_parent
    _flag_siblings(space, tree, False)


@inlined
def _flag_siblings(space: Workspace, tree: TreeArrays, in_parent: bool) -> None:
    sibling = tree.nodes[tree.nodes[space.frames[0].node].parent].first_child
    while sibling != NONE:
        space.tally[tree.nodes[sibling].key & ~JOINED].in_parent = in_parent
        sibling = tree.nodes[sibling].next_sibling


@inlined
def _reaches_count(tree: TreeArrays, node: int, goal: Goal) -> bool:
    if len(tree.probability):
        return bool(tree.probability[node] >= goal.min_probability)
    return bool(tree.nodes[node].support >= goal.count)


@inlined
def _is_required(tree: TreeArrays, node: int, is_frequent: bool, goal: Goal) -> bool:
    return is_frequent or tree.nodes[node].support >= goal.required_from


@inlined
def _wants_count(tree: TreeArrays, node: int, is_frequent: bool, goal: Goal, spare: int) -> bool:
    bound = tree.nodes[node].bound
    if bound >= goal.needed_from and _is_required(tree, node, is_frequent, goal):
        return True
    return spare > 0 and bound >= goal.expanded_from


@inlined
def _weigh(model: ModelArrays, space: Workspace, tree: TreeArrays, goal: Goal) -> None:
    """Work out the current node's moments and its probability of reaching the count."""
    node = space.frames[0].node
    probabilities = space.probabilities[: list_probabilities(model, space)]
    moments = tree.moments[node]
    for column in range(MOMENTS):
        moments[column] = 0
    add_moments(moments, probabilities, 1, goal.method)
    tail = tail_from_moments(moments, goal.count, goal.method)
    if np.isnan(tail):
        scratch = space.probabilities[len(probabilities) :]
        tail = tail_by_convolution(probabilities, goal.count, scratch)
    tree.probability[node] = tail


@inlined
def _keep_recorded(space: Workspace, tree: TreeArrays) -> None:
    child = tree.nodes[space.frames[0].node].first_child
    while child != NONE:
        key = tree.nodes[child].key
        if space.tally[key].occurrences:
            space.tally[key].child = child
        if space.tally[key].occurrences or space.tally[key ^ JOINED].occurrences:
            space.tally[key & ~JOINED].kept = True
        child = tree.nodes[child].next_sibling


@inlined
def _record_children(
    model: ModelArrays, space: Workspace, branch: Branch, is_frequent: bool, goal: Goal
) -> None:
    """Record the new children that have enough support, and bound the rest."""
    walk, frame, tree = space.walk[0], space.frames[0], branch.tree
    needed_from = goal.needed_from if _is_required(tree, frame.node, is_frequent, goal) else NEVER
    recorded_from = goal.recorded_from if walk.spare > 0 else needed_from
    older_child = tree.nodes[frame.node].first_child
    bound = newly_kept = 0
    for index in range(walk.keys):
        key = unsigned(space.keys[index])
        tally = space.tally[key]
        if tally.child != NONE:
            continue
        if tally.support < recorded_from:
            bound = max(bound, tally.support)
            continue
        tally.child = walk.output
        walk.output += 1
        child_bound = CLOSED if frame.length + 1 == goal.max_length else tally.support
        add_node(tree, tally.child, frame.node, key, tally.support, child_bound)
        branch.origins[tally.child] = NONE
        walk.spare += SPARE_PER_NEEDED if tally.support >= needed_from else -1
        item = space.tally[key & ~JOINED]
        if not item.kept:
            newly_kept = max(newly_kept, item.support, space.tally[key | JOINED].support)
            item.kept = True
    tree.nodes[frame.node].bound = min(bound, tree.nodes[frame.node].support)
    tree.marks[frame.node] |= REBOUND

    # Until now this node's bound answered for these items below it. Its children's must now.
    while model.drops_items and newly_kept and older_child != NONE:
        older = tree.nodes[older_child]
        if older.bound >= 0:
            older.bound = max(older.bound, min(newly_kept, older.support))
            tree.marks[older_child] |= REBOUND
        older_child = older.next_sibling


@inlined
def _plan_visits(space: Workspace, branch: Branch, is_frequent: bool, goal: Goal) -> None:
    tree = branch.tree
    is_above_root = tree.marks[space.frames[0].node] & ABOVE_ROOT
    child = tree.nodes[space.frames[0].node].first_child
    while child != NONE:
        if is_above_root:
            wanted = tree.marks[child] & (ABOVE_ROOT | ROOT) != 0
        elif len(tree.probability) and np.isnan(tree.probability[child]):
            is_new = branch.origins[child] == NONE
            wanted = is_new or tree.nodes[child].support >= goal.needed_from
        else:
            child_is_frequent = is_frequent and _reaches_count(tree, child, goal)
            wanted = _wants_count(tree, child, child_is_frequent, goal, space.walk[0].spare)
        key = tree.nodes[child].key
        leads_on = tree.marks[child] & LEADS_ON and not is_above_root
        if (wanted or leads_on) and space.tally[key].occurrences:
            push_child(space, child, key, is_frequent)
        child = tree.nodes[child].next_sibling
