"""What a depth-first walk keeps: its stack, its projections, and the counts at one node."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints, Record, Records, record_type, unsigned, with_room
from everspan.engine.compiler import inlined
from everspan.engine.intrinsics import prefetch
from everspan.engine.tree import JOINED, NONE

ENTRY = record_type(position=np.int32, track=np.int32)
"""Where a match ends: the position of the next token. A track's entries are adjacent, in order."""

FRAME = record_type(
    node=np.int32,
    key=np.int32,
    length=np.int32,
    begin=np.int32,
    end=np.int32,
    free=np.int32,
    layout=np.uint8,
    frequent_prefix=np.bool_,
    unfiltered=np.bool_,
    live_slots=np.int64,
)
"""A node to visit, with its projection: the entries from `begin` to `end`.

Room from `free` on is the node's to use. An `unfiltered` projection may hold items that the
node's parent has not recorded. Only bitmaps have `live_slots`.
"""
IN_CORPUS, IN_COPY, IN_BITMAPS = range(3)
"""The layouts: what the positions in a frame's entries refer to."""
_ENTRIES_AHEAD = 6
UNLOADED = -1
"""The `begin` of a single item whose projection is still in the index."""

TALLY = record_type(
    support=np.int64,
    occurrences=np.int32,
    last_track=np.int32,
    child=np.int32,
    cursor=np.int32,
    kept=np.bool_,
    in_parent=np.bool_,
    slot=np.uint8,
)
"""By key, a child of the current node. `cursor` is where its next entry goes, if it is visited.

`kept`, `in_parent` and `slot` are about the item, and are held under its key without `JOINED`.
"""

WALK = record_type(
    depth=np.int64,
    keys=np.int64,
    work=np.int64,
    room_needed=np.int64,
    output=np.int64,
    spare=np.int64,
    counted=np.int64,
)
"""The registers of a walk. They let it stop, get more room, and go on."""


class Workspace(NamedTuple):
    walk: Records
    frames: Records
    """The stack, from 1 to `depth`. Frame 0 is the node being visited."""
    entries: Records
    tally: Records
    keys: Ints
    """The keys that have a support in `tally`."""
    probabilities: Floats
    """Scratch for uncertain data, twice as long as `entries`."""

    def with_room(self, item_count: int, frames: int, entries: int) -> "Workspace":
        tally = self.tally
        if len(tally) < 2 * item_count:
            tally = np.zeros(max(2 * item_count, 2 * len(tally)), TALLY)
            tally["last_track"] = tally["child"] = tally["cursor"] = NONE
        grown = with_room(self.entries, entries)
        return Workspace(
            self.walk,
            with_room(self.frames, frames),
            grown,
            tally,
            with_room(self.keys, len(tally) + 1),
            with_room(self.probabilities, 2 * len(grown) * bool(len(self.probabilities))),
        )


def empty_workspace(uncertain: bool) -> Workspace:
    return Workspace(
        np.zeros(1, WALK),
        np.empty(256, FRAME),
        np.empty(1 << 16, ENTRY),
        np.empty(0, TALLY),
        np.empty(0, np.int32),
        np.empty(int(uncertain)),
    )


@inlined
def count_once(space: Workspace, found: int, key: int, track: int, weight: int) -> int:
    """Note an occurrence of a key, which adds to its support once per track. Returns `found`."""
    # Without branches, since none of these tests can be predicted.
    tally = space.tally[unsigned(key)]
    space.keys[unsigned(found)] = key
    found += int(tally.occurrences == 0)
    tally.occurrences += 1
    tally.support += weight * (tally.last_track != track)
    tally.last_track = track
    return found


@inlined
def deliver(space: Workspace, tally: Record, position: int, track: int) -> None:
    entry = space.entries[unsigned(tally.cursor)]
    entry.position, entry.track = position, track
    tally.cursor += 1


@inlined
def clear_tally(space: Workspace) -> None:
    for index in range(space.walk[0].keys):
        key = unsigned(space.keys[index])
        tally = space.tally[key]
        tally.support = tally.occurrences = 0
        tally.last_track = tally.child = tally.cursor = NONE
        space.tally[key & ~JOINED].kept = False


@inlined
def push_child(space: Workspace, child: int, key: int, frequent_prefix: bool) -> None:
    """Plan a visit to a child of the current node, and set room aside for its projection."""
    walk, current, tally = space.walk[0], space.frames[0], space.tally[key]
    walk.depth += 1
    frame = space.frames[walk.depth]
    frame.node, frame.key, frame.length = child, key, current.length + 1
    frame.frequent_prefix = frequent_prefix
    frame.begin = tally.cursor = current.free
    current.free += tally.occurrences


@inlined
def push_single(space: Workspace, node: int, key: int) -> None:
    """Plan a visit to a pattern of one item. Only such visits may be on the stack."""
    walk = space.walk[0]
    walk.depth += 1
    frame = space.frames[walk.depth]
    frame.node, frame.key, frame.length, frame.frequent_prefix = node, key, 1, True
    frame.begin, frame.layout, frame.unfiltered = UNLOADED, IN_CORPUS, False


@inlined
def look_ahead(space: Workspace, column: Records, entry: int) -> None:
    """Fetch a later entry's suffix. Loops that end unpredictably hide it from the processor."""
    later = min(entry + _ENTRIES_AHEAD, space.frames[0].end - 1)
    prefetch(column, space.entries[unsigned(later)].position)
