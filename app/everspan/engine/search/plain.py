"""PrefixSpan (Pei et al.) and, with weighted tracks, SeqU-PrefixSpan (Zhao, Yan and Ng, section 4).

A node copies its suffixes without the items that it has not recorded, and its children's entries
point into that copy: the papers' shrinking item table. Once few items are left, `dense` takes over.
"""

from typing import NamedTuple

from everspan.engine.arrays import Ints, unsigned, widened
from everspan.engine.compiler import inlined
from everspan.engine.corpus import END, Rows
from everspan.engine.search import dense
from everspan.engine.search.dense_update import update_few
from everspan.engine.search.gains import Update
from everspan.engine.search.projection import count, most_entries, project, update_directly
from everspan.engine.search.workspace import (
    IN_BITMAPS,
    IN_COPY,
    IN_CORPUS,
    Workspace,
    count_once,
    deliver,
    look_ahead,
)
from everspan.engine.tree import JOINED, NONE


class Plain(NamedTuple):
    rows: Rows
    copies: Ints
    bitmaps: dense.Bitmaps
    weighted: bool
    has_itemsets: bool
    drops_items: bool = True


@most_entries.register
def _most_entries(model: Plain, space: Workspace, postings: int) -> int:
    frame = space.frames[0]
    return postings if model.has_itemsets else min(postings, frame.end - frame.begin)


@count.register
def _count(model: Plain, space: Workspace) -> int:
    frame = space.frames[0]
    if frame.layout == IN_BITMAPS:
        return dense.count(model.bitmaps, space, model.has_itemsets)
    tokens = model.rows.tokens if frame.layout == IN_CORPUS else model.copies
    found, read, last_track = 0, 0, NONE
    for index in range(frame.begin, frame.end):
        look_ahead(space, tokens, index)
        entry = space.entries[unsigned(index)]
        position, track = widened(entry.position), entry.track
        weight = model.rows.tracks[track].weight if model.weighted else 1
        while tokens[unsigned(position)] & JOINED:
            token = tokens[unsigned(position)]
            found = count_once(space, found, token, track, weight)
            position += 1
        # Later events are all seen from the first match in a track.
        if track != last_track:
            while tokens[unsigned(position)] != END:
                token = tokens[unsigned(position)]
                found = count_once(space, found, token & ~JOINED, track, weight)
                position += 1
        read += position - entry.position
        last_track = track
    read += frame.end - frame.begin
    space.walk[0].keys = found
    space.walk[0].work += read
    # Each token may be delivered, and copied.
    return int(2 * read)


@update_directly.register
def _update_directly(model: Plain, space: Workspace, update: Update) -> bool:
    top = space.frames[space.walk[0].depth]
    if top.layout != IN_BITMAPS or model.has_itemsets:
        return False
    return update_few(model.bitmaps, space, update)


@project.register
def _project(model: Plain, space: Workspace, first_child: int, filtering: bool) -> None:
    frame = space.frames[0]
    if frame.layout == IN_BITMAPS:
        dense.project(model.bitmaps, space, first_child, model.has_itemsets)
        return
    tokens = model.rows.tokens if frame.layout == IN_CORPUS else model.copies
    origin = frame.free
    if model.has_itemsets:
        _deliver_itemsets(tokens, model.copies, space, filtering)
    elif filtering:
        _copy_items(tokens, model.copies, space)
    else:
        _seek_items(tokens, space, space.walk[0].depth + 1 - first_child)
    if not filtering:
        return
    frame.layout = IN_COPY
    copy = model.copies[origin : frame.free]
    if not model.weighted and dense.build(model.bitmaps, space, copy, origin, model.has_itemsets):
        frame.layout = IN_BITMAPS


@inlined
def _copy_items(tokens: Ints, copies: Ints, space: Workspace) -> None:
    """Where every event is one item, a child needs only its first match in each track."""
    frame = space.frames[0]
    free = widened(frame.free)
    for index in range(frame.begin, frame.end):
        look_ahead(space, tokens, index)
        entry = space.entries[unsigned(index)]
        position, track = widened(entry.position), entry.track
        delivered = END - track  # No track has this number, so the count's stamps do no harm.
        while tokens[unsigned(position)] != END:
            token = tokens[unsigned(position)]
            tally = space.tally[unsigned(token)]
            copies[unsigned(free)] = token
            free += tally.kept
            if (tally.cursor != NONE) & (tally.last_track != delivered):
                tally.last_track = delivered
                deliver(space, tally, free, track)
            position += 1
        copies[unsigned(free)] = END
        free += 1
    frame.free = free


@inlined
def _seek_items(tokens: Ints, space: Workspace, children: int) -> None:
    frame, read = space.frames[0], 0
    for index in range(frame.begin, frame.end):
        look_ahead(space, tokens, index)
        entry = space.entries[unsigned(index)]
        position, track, missing = widened(entry.position), entry.track, children
        while missing and tokens[unsigned(position)] != END:
            tally = space.tally[unsigned(tokens[unsigned(position)])]
            position += 1
            if tally.cursor != NONE and tally.last_track != track:
                tally.last_track, missing = track, missing - 1
                deliver(space, tally, position, track)
        read += position - entry.position
    space.walk[0].work += read // 2


@inlined
def _deliver_itemsets(tokens: Ints, copies: Ints, space: Workspace, copying: bool) -> None:
    """A child needs its first match, and every other one that a further item could join."""
    frame = space.frames[0]
    free, index = widened(frame.free), widened(frame.begin)
    while index < frame.end:
        look_ahead(space, tokens, index)
        position, track = widened(space.entries[index].position), space.entries[index].track
        next_match, joined = position, JOINED
        in_later_event = in_matched_event = False
        while tokens[unsigned(position)] != END:
            token = tokens[unsigned(position)]
            if position == next_match:
                in_matched_event = True
                index += 1
                if index < frame.end and space.entries[unsigned(index)].track == track:
                    next_match = space.entries[unsigned(index)].position
            continues = token & JOINED
            in_later_event |= not continues
            in_matched_event &= continues != 0
            joined &= continues
            apart = space.tally[unsigned(token & ~JOINED)]
            if apart.kept:
                copies[unsigned(free)] = (token & ~JOINED) | joined
                free, joined = free + copying, JOINED
                match = free if copying else position + 1
                can_grow = tokens[unsigned(position + 1)] & JOINED
                if in_later_event:
                    _deliver_if_of_use(space, token & ~JOINED, match, track, can_grow)
                if in_matched_event:
                    _deliver_if_of_use(space, token, match, track, can_grow)
            position += 1
        index += position == next_match
        copies[unsigned(free)] = END
        free += copying
    frame.free = free


@inlined
def _deliver_if_of_use(space: Workspace, key: int, match: int, track: int, can_grow: int) -> None:
    tally, delivered = space.tally[unsigned(key)], END - track
    if tally.cursor != NONE and (can_grow or tally.last_track != delivered):
        tally.last_track = delivered
        deliver(space, tally, match, track)
