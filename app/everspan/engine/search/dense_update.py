"""The update of a node that only a few changed tracks reach, which is most nodes of most updates.

With bitmaps, the recorded children can be tested one by one, and no tally is needed.
"""

from everspan.engine.arrays import unsigned
from everspan.engine.compiler import inlined
from everspan.engine.search.dense import SLOTS, Bitmaps, first_matches
from everspan.engine.search.gains import Update, add_support, add_to_bound
from everspan.engine.search.workspace import Workspace
from everspan.engine.tree import NONE

FEW = 6
_WORK = 10


@inlined
def update_few(bitmaps: Bitmaps, space: Workspace, update: Update) -> bool:
    """Visit the top of the stack, whose events are single items. False if it is not that small."""
    walk, nodes, top = space.walk[0], update.tree.nodes, space.frames[space.walk[0].depth]
    node, free, layout, live_slots = top.node, top.free, top.layout, top.live_slots
    if (
        top.end - top.begin > FEW
        or free + FEW * SLOTS >= len(space.entries)
        or walk.depth + SLOTS >= len(space.frames)
        or walk.output + SLOTS >= len(update.due)
    ):
        return False
    entries = space.entries[top.begin : top.end]
    present = 0
    for index in range(len(entries)):
        position = unsigned(entries[index].position - bitmaps.extent[0])
        bitmaps.masks[index] = bitmaps.ahead[position]
        present |= bitmaps.ahead[position]
    present &= live_slots

    first_child = depth = walk.depth
    recorded, child = 0, nodes[unsigned(node)].first_child
    while child != NONE:
        key = nodes[unsigned(child)].key
        slot = space.tally[unsigned(key)].slot
        # An item that is not in the bitmaps has a slot from some earlier ones.
        if (present >> slot) & 1 and bitmaps.keys[slot] == key:
            recorded |= 1 << slot
            found = first_matches(bitmaps, entries, slot, space.entries[unsigned(free) :])
            if add_support(update, walk, child, found):
                frame = space.frames[unsigned(depth)]
                frame.node, frame.begin, frame.end = child, free, free + found
                depth, free = depth + 1, free + found
        child = nodes[unsigned(child)].next_sibling
    for place in range(first_child, depth):
        frame = space.frames[unsigned(place)]
        frame.free, frame.layout, frame.live_slots = free, layout, recorded

    unrecorded = present & ~recorded
    once = twice = others = 0
    for index in range(len(entries)):
        mask = bitmaps.masks[index] & unrecorded
        others += (twice & mask) != 0
        twice |= once & mask
        once |= mask
    add_to_bound(update, walk, node, (once != 0) + (twice != 0) + others)
    walk.depth = depth - 1
    walk.work += _WORK
    return True
