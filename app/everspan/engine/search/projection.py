"""The steps that both walks share, and the few in which the models of data differ.

A model is a named tuple with the corpus as `rows`, `drops_items`, and scratch of its own.
"""

from typing import Any

from everspan.engine.arrays import unsigned
from everspan.engine.compiler import by_model, inlined
from everspan.engine.postings import Postings
from everspan.engine.search.gains import Update
from everspan.engine.search.workspace import UNLOADED, Workspace, clear_tally

ModelArrays = Any

WORK_PER_NODE = 50
"""Work is counted in tokens read. A visit costs about as much as this many."""
_DEEP = 4
"""Shorter patterns have the largest projections to move, and too few ancestors to gain by it."""


@by_model
def start(model: ModelArrays, space: Workspace) -> None:
    """Complete the projection of a single item, whose entries have just been loaded."""


@by_model
def count(model: ModelArrays, space: Workspace) -> int:
    """Tally the current node's children, and note the work. Returns the room that they need."""
    raise NotImplementedError


@by_model
def project(model: ModelArrays, space: Workspace, first_child: int, filtering: bool) -> None:
    """Deliver the entries of the frames from `first_child` up. It may drop items not `kept`."""


@by_model
def most_entries(model: ModelArrays, space: Workspace, postings: int) -> int:
    """A limit on the entries of a child of the current node, whose item has this many postings."""
    return postings


@by_model
def share(model: ModelArrays, space: Workspace, entry: int, is_first: bool) -> float:
    """What an entry, perhaps the first of its track, adds to the probability of its sequence."""
    return float(model.rows.tracks[space.entries[entry].track].probability * is_first)


@by_model
def move(model: ModelArrays, source: int, target: int) -> None:
    """Move what the model keeps by entry."""


@by_model
def update_directly(model: ModelArrays, space: Workspace, update: Update) -> bool:
    """Update the children of the top of the stack and pop it, if the model has a shortcut."""
    return False


@inlined
def open_frame(model: ModelArrays, space: Workspace, index: Postings) -> bool:
    """Make the top of the stack the current frame. False if that needs more room."""
    walk = space.walk[0]
    top = space.frames[walk.depth]
    is_loaded = top.begin != UNLOADED
    if not is_loaded:
        chain = index.chains[top.key >> 1]
        if chain.length + 2 > len(space.entries):
            walk.room_needed = chain.length + 2
            return False
        top.begin = top.end = top.free = chain.length
        posting = chain.latest
        for _ in range(chain.length):
            found = index.postings[posting]
            posting = found.previous
            if found.track < index.first_track:
                break
            if not index.has_removed or model.rows.tracks[found.track].weight:
                top.begin -= 1
                entry = space.entries[top.begin]
                entry.position, entry.track = found.row + 1, found.track
    space.frames[0] = top
    if not is_loaded:
        start(model, space)
    return True


@inlined
def has_room(space: Workspace, entries: int, output_room: int) -> bool:
    """Whether the children in the tally can be visited. If not, it is cleared."""
    walk = space.walk[0]
    room_needed = space.frames[0].free + entries + 2
    if (
        room_needed > len(space.entries)
        or walk.depth + walk.keys >= len(space.frames)
        or walk.output + walk.keys >= output_room
    ):
        walk.room_needed = room_needed
        clear_tally(space)
        return False
    walk.work += WORK_PER_NODE
    return True


@inlined
def project_children(
    model: ModelArrays, space: Workspace, first_child: int, filtering: bool
) -> None:
    """End the visit: give the frames from `first_child` up their projections."""
    walk, current = space.walk[0], space.frames[0]
    if walk.depth >= first_child:
        project(model, space, first_child, filtering)
        for place in range(first_child, walk.depth + 1):
            frame = space.frames[place]
            frame.end, frame.free = space.tally[frame.key].cursor, current.free
            frame.layout, frame.live_slots = current.layout, current.live_slots
            frame.unfiltered = model.drops_items and not filtering
        if current.length >= _DEEP and not model.drops_items:
            _reuse_room(model, space, first_child)
    clear_tally(space)


@inlined
def _reuse_room(model: ModelArrays, space: Workspace, first_child: int) -> None:
    """Move the children's entries down over the current node's, which nothing reads again.

    Otherwise a long run of one item, where every row is a match, takes room by its length squared.
    """
    free = space.frames[0].begin
    for place in range(first_child, space.walk[0].depth + 1):
        frame, begin = space.frames[place], free
        for entry in range(frame.begin, frame.end):
            space.entries[free] = space.entries[entry]
            move(model, entry, free)
            free += 1
        frame.begin, frame.end, frame.free = begin, free, free


@inlined
def list_probabilities(model: ModelArrays, space: Workspace) -> int:
    """Put in `probabilities` each sequence's of having the current pattern. Returns how many."""
    frame = space.frames[0]
    found, last_track, last_sequence = 0, -1, -1
    for entry in range(frame.begin, frame.end):
        track = space.entries[unsigned(entry)].track
        sequence = model.rows.tracks[unsigned(track)].sequence
        is_new = sequence != last_sequence
        found += is_new
        place = unsigned(found - 1)
        so_far = 0.0 if is_new else space.probabilities[place]
        space.probabilities[place] = so_far + share(model, space, entry, track != last_track)
        last_track, last_sequence = track, sequence
    space.walk[0].work += frame.end - frame.begin + WORK_PER_NODE
    return found
