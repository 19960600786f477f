"""The update of a node that only a few changed tracks reach, which is most nodes of most updates.

With bitmaps, the recorded children can be tested one by one, and no tally is needed.
"""

from typing import NamedTuple

from everspan.engine.arrays import unsigned, widened
from everspan.engine.compiler import inlined
from everspan.engine.search.dense import SLOTS, Bitmaps, first_matches
from everspan.engine.search.gains import Update, add_support, add_to_bound
from everspan.engine.search.workspace import Workspace
from everspan.engine.tree import NONE

FEW = 15
"""As many as a `_Counts` can count."""
_WORK = 10


class _Counts(NamedTuple):
    """A small number for each slot, whose binary digits are that slot's bits in four masks."""

    ones: int
    twos: int
    fours: int
    eights: int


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
    counts = _Counts(0, 0, 0, 0)
    for index in range(len(entries)):
        position = unsigned(entries[index].position - bitmaps.extent[0])
        bitmaps.masks[index] = bitmaps.ahead[position]
        counts = _add(counts, bitmaps.ahead[position] & live_slots)

    # Without branches, since which children the tracks have cannot be predicted.
    first_child = depth = walk.depth
    recorded, child = 0, nodes[unsigned(node)].first_child
    while child != NONE:
        key = nodes[unsigned(child)].key
        slot = space.tally[unsigned(key)].slot
        # An item that is not in the bitmaps has a slot from some earlier ones.
        found = _count_of(counts, slot) * (bitmaps.keys[slot] == key)
        recorded |= widened(found > 0) << slot
        frame = space.frames[unsigned(depth)]
        frame.node, frame.key = child, key
        depth += add_support(update, walk, child, found)
        child = nodes[unsigned(child)].next_sibling
    add_to_bound(update, walk, node, _highest(counts, ~recorded))

    for place in range(first_child, depth):
        frame = space.frames[unsigned(place)]
        slot = space.tally[unsigned(frame.key)].slot
        frame.begin = free
        free += first_matches(bitmaps, entries, slot, space.entries[unsigned(free) :])
        frame.end = frame.free = free
        frame.layout, frame.live_slots = layout, recorded
    walk.depth = depth - 1
    walk.work += _WORK
    return True


@inlined
def _add(counts: _Counts, slots: int) -> _Counts:
    ones, twos, fours, eights = counts
    carry_two = slots & ones
    carry_four = carry_two & twos
    return _Counts(ones ^ slots, twos ^ carry_two, fours ^ carry_four, eights | carry_four & fours)


@inlined
def _count_of(counts: _Counts, slot: int) -> int:
    ones, twos, fours, eights = counts
    low = (ones >> slot & 1) + 2 * (twos >> slot & 1)
    return low + 4 * (fours >> slot & 1) + 8 * (eights >> slot & 1)


@inlined
def _highest(counts: _Counts, slots: int) -> int:
    highest = 0
    for digit in (counts.eights, counts.fours, counts.twos, counts.ones):
        highest = 2 * highest + (slots & digit != 0)
        slots = slots & digit if slots & digit else slots
    return highest
